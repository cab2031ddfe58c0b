#pragma once

#include "encoding/proto/rope.h"
#include "tensor/tensor.h"

namespace tenvert {

// A Value for each entry of the first dimension, as nested lists of bools or of numbers, which
// become doubles. The tensor has a dimension, and at least one element.
void append_tensor_values(Rope& out, int field_number, const Tensor& tensor);

}  // namespace tenvert
