#pragma once

#include "document/document.h"
#include "ops/cast.h"
#include "ops/slice.h"

namespace tenvert {

// What `convert` does to each tensor, in this order.
struct Edits {
  std::optional<Slice> slice;
  std::optional<Shape> shape;
  std::optional<DType> dtype;
  Rounding rounding = Rounding::kRefused;

  bool empty() const { return !slice && !shape && !dtype; }
  void apply(Node& tree, const std::string& path, Findings& findings) const;
};

}  // namespace tenvert
