#pragma once

#include "ops/edit/casts.h"
#include "ops/edit/join.h"
#include "ops/edit/rename.h"
#include "ops/edit/scaling.h"
#include "ops/edit/slice.h"

namespace tenvert {
// What `convert` does to the tensors, in this order.
struct Edits {
  Renames renames;
  std::optional<Slice> slice;
  Scaling scaling;
  std::optional<std::vector<int64_t>> axes;
  bool squeezes = false;
  std::optional<Join> join;
  std::optional<Shape> shape;
  Casts casts;

  bool changes_shapes() const { return slice || axes || squeezes || join || shape; }
  bool changes_dtypes() const { return !scaling.empty() || !casts.empty(); }
  bool empty() const { return renames.empty() && !changes_shapes() && !changes_dtypes(); }

  void apply(Document& document, Findings& findings);
  // For tensors beside the document's own, which are neither renamed nor joined.
  void apply(Node& tree, const Path& path, Findings& findings);

 private:
  void edit_before_join(Node& tree, const Path& path, Findings& findings) const;
};

}  // namespace tenvert
