#include "ops/edit/axes.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/usage_error.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// Empty unless `axes` names each axis once.
std::optional<std::vector<size_t>> as_order(std::span<const int64_t> axes, size_t rank) {
  std::vector<size_t> order;
  for (const int64_t given : axes) {
    const auto axis = axis_within(given, rank);
    if (axis && std::ranges::count(order, *axis) == 0) order.push_back(*axis);
  }
  if (order.size() != axes.size() || order.size() != rank) return std::nullopt;
  return order;
}

Hint transpose_help(const Tensor& tensor, std::span<const int64_t> axes, bool is_stacked_later,
                    const Place& place) {
  const auto order = as_order(axes, tensor.ndim() + 1);
  if (order && is_stacked_later)
    return {"edits run in the order typed; to move the new axis too, put it after {}",
            Flag::kStack};

  if (order && may_be_gray_picture(tensor))
    return Hint("a gray picture has no axis of channels; first add one with {}",
                Option{Flag::kSlice, "...,None"});
  return place.path.empty()
             ? "axes count from 0"
             : Hint("it applies to every tensor, unless a glob limits it, as in {}",
                    Option{Flag::kTranspose, fmt::format("GLOB={}", fmt::join(axes, ","))});
}

}  // namespace

bool may_be_gray_picture(const Tensor& tensor) {
  return tensor.dtype() == DType::kUint8 && tensor.ndim() == 2;
}

std::string describe_tensor(const Tensor& tensor, const Place& place) {
  return (place.path.empty() ? "" : quote(place.path) + " of ") + "shape " +
         format_shape(tensor.shape());
}

std::optional<size_t> axis_within(int64_t axis, size_t rank) {
  const int64_t from_start = axis < 0 ? axis + static_cast<int64_t>(rank) : axis;
  if (from_start < 0 || std::cmp_greater_equal(from_start, rank)) return std::nullopt;
  return static_cast<size_t>(from_start);
}

std::vector<size_t> permutation(const Tensor& tensor, std::span<const int64_t> axes,
                                bool is_stacked_later, const Place& place) {
  if (auto order = as_order(axes, tensor.ndim())) return std::move(*order);
  throw UsageError(fmt::format("--transpose {} does not name each axis of {} once",
                               fmt::join(axes, ","), describe_tensor(tensor, place)),
                   transpose_help(tensor, axes, is_stacked_later, place));
}

Tensor transposed(const Tensor& tensor, std::span<const size_t> order) {
  if (std::ranges::is_sorted(order)) return tensor;
  const std::vector<int64_t> steps = row_major_steps(tensor.shape(), 1);
  Shape shape;
  Strides strides;
  for (const size_t axis : order) {
    shape.push_back(tensor.shape()[axis]);
    strides.steps.push_back(steps[axis]);
  }
  // Computed elements are slow to read out of order.
  constexpr size_t kWorthSpooling = size_t{256} << 10;
  const bool spools = !is_text(tensor.dtype()) && tensor.type().storage_size() > kWorthSpooling;
  return strided_view(spools ? Tensor(tensor.type(), tensor.storage()) : tensor, std::move(shape),
                      std::move(strides));
}

Tensor squeezed(const Tensor& tensor) {
  Shape shape = tensor.shape();
  std::erase(shape, 1);
  return tensor.viewed_as({tensor.dtype(), std::move(shape)});
}

}  // namespace tenvert
