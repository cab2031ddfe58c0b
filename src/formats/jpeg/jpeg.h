#pragma once

#include "formats/schema.h"

namespace tenvert {

// Read as its pixels, and never written.
extern const Schema kJpeg;

}  // namespace tenvert
