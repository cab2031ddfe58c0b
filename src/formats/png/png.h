#pragma once

#include "formats/schema.h"

namespace tenvert {

// Read as its pixels. What is written is a picture of a tensor, and does not hold its values.
extern const Schema kPng;

}  // namespace tenvert
