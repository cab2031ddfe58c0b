#pragma once

#include <optional>

#include "tensor/tensor.h"

namespace tenvert {

// A, with its rows in the order of the rows of B that are nearest to them. Both are numbers of one
// shape. The order goes by a few columns, so the caller must check it. Empty if the row at
// `mismatch` has no better place than its own, or if the search would take too long.
std::optional<Tensor> with_rows_ordered_like(const Tensor& a, const Tensor& b, size_t mismatch);

}  // namespace tenvert
