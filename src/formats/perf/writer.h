#pragma once

#include "formats/schema.h"

namespace tenvert {

// A step for each row of the tensors.
JsonBody write_steps(const Document& document, const WriteContext& context);

}  // namespace tenvert
