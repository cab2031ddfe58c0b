#pragma once

#include "formats/schema.h"

namespace tenvert {

// A model's config.pbtxt, and the same as the server returns it, in JSON or text.
extern const Schema kTritonConfig;

}  // namespace tenvert
