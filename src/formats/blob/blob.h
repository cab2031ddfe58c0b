#pragma once

#include "formats/schema.h"

namespace tenvert {

// The bytes of one string element, with nothing around them.
extern const Schema kBlob;

}  // namespace tenvert
