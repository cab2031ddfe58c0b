#pragma once

#include "tensor/tensor.h"

namespace tenvert {

// Whether two tensors of one shape, not empty, have the same rows in any order. A row lies along
// the last axis, or is one element of a vector. To need no memory, this compares sums of the rows'
// 64-bit hashes.
bool has_same_rows(const Tensor& a, const Tensor& b);

}  // namespace tenvert
