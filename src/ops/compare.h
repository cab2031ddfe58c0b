#pragma once

#include "document/node.h"

namespace tenvert {

// As numpy.isclose, with B as the reference: |a - b| <= atol + rtol * |b|. NaN equals NaN.
struct Tolerance {
  double atol = 0;
  double rtol = 0;
  bool ignore_dtype = false;
};

enum class Status { kEqual, kValues, kDtype, kShape, kOnlyInA, kOnlyInB };

struct Mismatches {
  size_t count = 0;
  // Over all pairs of finite values, those within the tolerance too.
  double max_abs = 0;
  double max_rel = 0;
  size_t worst = 0;           // the mismatch of the largest absolute error
  std::vector<size_t> first;  // a few positions
};

struct Difference {
  std::string path;
  Status status;
  std::optional<Tensor> a;
  std::optional<Tensor> b;
  Mismatches mismatches;
};

// All that a tree holds, as tensors: opaque bytes as they are, and a ragged column as its values
// and the lengths of its lists.
std::vector<Leaf> compared_leaves(const Node& tree);

// Tensors pair by path.
std::vector<Difference> compare(const std::vector<Leaf>& a, const std::vector<Leaf>& b,
                                const Tolerance& tolerance);

}  // namespace tenvert
