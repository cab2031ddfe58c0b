#pragma once

#include "formats/schema.h"

// Row-major little-endian elements and nothing else. An element of under 8 bits takes the low bits
// of a whole byte, and a string has a 4-byte little-endian length before it.
namespace tenvert {

extern const Schema kRaw;

}  // namespace tenvert
