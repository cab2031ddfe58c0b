#pragma once

#include "formats/schema.h"

namespace tenvert {

// One file of llama.cpp's. A quantized tensor reads as float32.
extern const Schema kGguf;

}  // namespace tenvert
