// Edits that move a tensor's axes. Each throws UsageError if it does not suit the shape.
#pragma once

#include <span>

#include "findings/place.h"
#include "tensor/tensor.h"

namespace tenvert {
// "'x' of shape [2, 3]".
std::string describe_tensor(const Tensor& tensor, const Place& place);

bool may_be_gray_picture(const Tensor& tensor);

// A negative axis counts from the end. Empty if there is no such axis.
std::optional<size_t> axis_within(int64_t axis, size_t rank);

// For each axis of the result, the axis of the tensor that it comes from.
std::vector<size_t> permutation(const Tensor& tensor, std::span<const int64_t> axes,
                                bool is_stacked_later, const Place& place);
Tensor transposed(const Tensor& tensor, std::span<const size_t> order);
Tensor squeezed(const Tensor& tensor);

}  // namespace tenvert
