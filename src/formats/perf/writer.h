#pragma once

#include "formats/schema.h"

namespace tenvert {

// A step for each row of the tensors, or one for them all if the model does not batch.
JsonBody write_steps(const Document& document, const WriteContext& context);
// Like write_steps(), but as a whole file.
JsonBody write_input_data(const Document& document, const WriteContext& context);

}  // namespace tenvert
