#pragma once

#include "formats/schema.h"

namespace tenvert {

// A picture of a tensor, a pixel for each element or each set of channels. It is never read.
extern const Schema kPng;

}  // namespace tenvert
