#pragma once

#include "tensor/tensor.h"

namespace tenvert {

enum class Rounding { kRefused, kAllowed };

// Refuses, naming the first index, a value that would change, or that rounding cannot save.
Tensor cast(const Tensor& tensor, DType target, Rounding rounding, const Place& place);

}  // namespace tenvert
