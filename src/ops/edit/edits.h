#pragma once

#include "document/document.h"
#include "ops/edit/join.h"
#include "ops/edit/join_order.h"
#include "ops/edit/rename.h"
#include "ops/edit/slice.h"
#include "ops/edit/value_edit.h"

namespace tenvert {

struct Transpose {
  std::vector<int64_t> axes;
};
struct Squeeze {};
struct Reshape {
  Shape shape;
};

// An edit that moves a tensor's elements, or puts tensors together.
struct ShapeEdit {
  std::string_view option;
  EditScope scope;
  std::variant<Slice, Transpose, Squeeze, Reshape, Join> action;
};

// The slices that may take rows.
struct RowSlices {
  // Those of every tensor that come before any edit which could move the first axis.
  std::vector<const Slice*> followed;
  std::vector<const Slice*> others;
};

// What `convert` does to the tensors: the renames, and then the other edits in the order typed.
class Edits {
 public:
  Renames renames;
  Rounding rounding = Rounding::kRefused;
  JoinOrder join_order;

  void add(ShapeEdit edit) { edits_.emplace_back(std::move(edit)); }
  void add(EditScope scope, Step step);
  void add(EditScope scope, DType dtype);

  bool empty() const { return renames.empty() && edits_.empty(); }
  bool joins() const;
  bool computes() const;
  // For the tensor at `path`, or else for any.
  bool casts_to(DType dtype, const std::optional<Path>& path = std::nullopt) const;
  RowSlices row_slices() const;

  // Each throws UsageError.
  void apply(Document& document, Findings& findings);
  // For tensors beside the document's own, which are neither renamed nor joined.
  void apply(Node& tree, const Path& path, Findings& findings) {
    edit_each(edits_, tree, path, findings);
  }
  void require_matches() const;

 private:
  using Edit = std::variant<ShapeEdit, ValueEdit>;

  static bool is_join(const Edit& edit);
  void edit_each(std::span<Edit> edits, Node& tree, const Path& path, Findings& findings) const;
  void join(ShapeEdit& edit, Document& document) const;

  std::vector<Edit> edits_;
};

}  // namespace tenvert
