#include "tensor/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "findings/finding.h"

namespace tenvert {

std::string format_shape(std::span<const int64_t> shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

Shape unravel(size_t flat, std::span<const int64_t> shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0 && flat != 0;) {
    const auto size = static_cast<size_t>(shape[axis]);
    index[axis] = static_cast<int64_t>(flat % size);
    flat /= size;
  }
  return index;
}

TensorType::TensorType(DType dtype, Shape shape, const Place& place)
    : dtype_(dtype), shape_(std::move(shape)) {
  if (shape_.size() > kMaxRank) {
    refuse(Rule::kLimit, place,
           fmt::format("the shape has {} dimensions, and the limit is {}", ndim(), kMaxRank));
  }
  if (std::ranges::any_of(shape_, [](int64_t size) { return size < 0; })) {
    refuse(Rule::kBadShape, place,
           fmt::format("shape {} has a negative dimension", format_shape(shape_)),
           "write the real size; -1 belongs only in a model's signature");
  }
  // As in NumPy, a zero does not excuse the other sizes, so no stride can overflow either.
  auto extent = static_cast<int64_t>(item_size(dtype));
  for (const int64_t size : shape_) {
    if (__builtin_mul_overflow(extent, std::max<int64_t>(size, 1), &extent)) {
      refuse(Rule::kBadShape, place,
             fmt::format("shape {} needs more than 2^63 bytes", format_shape(shape_)));
    }
    count_ *= static_cast<size_t>(size);
  }
}

std::string TensorType::describe() const {
  return std::string(name_of(dtype_)) + format_shape(shape_);
}

}  // namespace tenvert
