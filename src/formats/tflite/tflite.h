#pragma once

#include "formats/schema.h"

namespace tenvert {

// A model of TensorFlow Lite or LiteRT: its constants, and its signatures.
extern const Schema kTflite;

}  // namespace tenvert
