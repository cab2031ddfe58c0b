#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tensor/tensor.h"

// Tensors that rearrange another's elements when read, without a copy of the whole.
namespace tenvert {

// Where the element at each index lies: offset + the sum of index * step.
struct Strides {
  int64_t offset = 0;
  std::vector<int64_t> steps;
};

std::vector<int64_t> row_major_steps(std::span<const int64_t> shape, int64_t unit);
std::vector<int64_t> column_major_steps(std::span<const int64_t> shape, int64_t unit);

// Strides count bytes of `memory`, and stay inside it.
Tensor strided_view(SharedBytes memory, TensorType type, Strides strides);
// Strides count elements of `base`, and stay inside it.
Tensor strided_view(const Tensor& base, Shape shape, Strides strides);

// The elements of a transpose as they lie in memory, for work that may take them in any order.
struct StorageOrder {
  Tensor elements;
  // For each axis in memory, outermost first: its size, and its step through the transpose.
  Shape sizes;
  std::vector<int64_t> steps;

  // Where the transpose has the element that is stored at `index`.
  size_t position_of(size_t index) const;
  // How many stored elements follow it along their last axis, all at later positions.
  size_t left_in_row(size_t index) const;
};
// Empty unless the tensor is a transpose, and too large for the processor's cache.
std::optional<StorageOrder> storage_order(const Tensor& tensor);

// Joins tensors that differ only in their first dimension.
Tensor concatenated(std::vector<Tensor> parts);
Tensor byte_swapped(const Tensor& big_endian);
// Repeats the last element of `values` to the end; zeros or empty strings if there is none.
Tensor padded(const Tensor& values, TensorType type);

// Elements of under 8 bits, packed with the earliest in the lowest bits of a uint8.
Tensor unpacked(const Tensor& packed_bytes, TensorType type);
Tensor packed(const Tensor& tensor);

}  // namespace tenvert
