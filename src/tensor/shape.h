#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "findings/place.h"
#include "tensor/dtype.h"

namespace tenvert {

using Shape = std::vector<int64_t>;

// "[2, 3]".
std::string format_shape(std::span<const int64_t> shape);
// The index of the element at row-major position `flat`.
Shape unravel(size_t flat, std::span<const int64_t> shape);

// A dtype and a shape that are known to be sound, with sizes that do not overflow.
class TensorType {
 public:
  // The only size computation on untrusted numbers. Refuses with `bad-shape` or `limit`.
  TensorType(DType dtype, Shape shape, const Place& place = {});
  static TensorType vector(DType dtype, size_t count) {
    return {dtype, {static_cast<int64_t>(count)}};
  }

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  size_t ndim() const { return shape_.size(); }
  size_t count() const { return count_; }
  size_t storage_size() const { return count_ * item_size(dtype_); }
  // "float32[2, 3]".
  std::string describe() const;

  bool operator==(const TensorType&) const = default;

 private:
  DType dtype_;
  Shape shape_;
  size_t count_ = 1;
};

}  // namespace tenvert
