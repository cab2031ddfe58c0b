#pragma once

#include "tensor/tensor.h"

namespace tenvert {

enum class Rounding { kRefused, kAllowed };

// Refuses, naming the first index, a value that would change, or that rounding cannot save.
Tensor cast(const Tensor& tensor, DType target, Rounding rounding, const Place& place);

// Like cast() with rounding, but a large tensor of floats is checked only as it is read, so that it
// is read once. The output must be one that can still be withdrawn after a fault.
Tensor cast_while_read(const Tensor& tensor, DType target, const Place& place);

}  // namespace tenvert
