// What both versions of a checkpoint say about a variable, and about the slices that it is saved
// in.
#pragma once

#include <string>
#include <vector>

#include "document/node.h"

namespace tenvert::tf {

// Reads a TensorShapeProto.
Shape read_shape(Bytes encoded);

struct Extent {
  static constexpr int64_t kWholeAxis = -1;

  int64_t start = 0;
  int64_t length = kWholeAxis;
};
using Extents = std::vector<Extent>;

// Reads a TensorSliceProto.
Extents read_extents(Bytes encoded);
// The key of a slice in the table.
std::string slice_key(std::string_view name, const Extents& extents);
// Refuses a slice that does not lie within the variable.
Shape slice_shape(const Extents& extents, const Shape& whole, const Place& place);

struct VariableSlice {
  Extents extents;
  Tensor values;  // of the variable's dtype, and of the shape that slice_shape gives
};

// A view of the slices. Refuses them unless they hold each element once.
Tensor join_slices(const TensorType& type, std::vector<VariableSlice> slices, const Place& place);

// For a DataType that has no dtype here. `diff` compares the bytes.
Node undecoded_tensor(uint64_t data_type, Shape shape, const SharedBytes& bytes,
                      const Place& place);

}  // namespace tenvert::tf
