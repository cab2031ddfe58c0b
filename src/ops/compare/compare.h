#pragma once

#include "document/node.h"
#include "ops/compare/causes.h"

namespace tenvert {

enum class Status { kEqual, kValues, kDtype, kShape, kOnlyInA, kOnlyInB };

struct Difference {
  Path path;
  Status status;
  std::optional<Tensor> a;
  std::optional<Tensor> b;
  Mismatches mismatches;
  std::optional<Metrics> metrics;  // of numbers of one shape
  std::optional<Cause> cause;
};

// All that a tree holds, as tensors: opaque bytes as they are, and a ragged column as its values
// and the lengths of its lists.
std::vector<Leaf> compared_leaves(const Node& tree);

// Tensors pair by path.
std::vector<Difference> compare(const std::vector<Leaf>& a, const std::vector<Leaf>& b,
                                const Tolerance& tolerance);

}  // namespace tenvert
