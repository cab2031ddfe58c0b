#pragma once

#include "document/document.h"
#include "ops/edit/channels.h"
#include "ops/edit/decode.h"
#include "ops/edit/join.h"
#include "ops/edit/join_order.h"
#include "ops/edit/pixels.h"
#include "ops/edit/rename.h"
#include "ops/edit/resize.h"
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

// An edit that gives a tensor another shape, or puts tensors together.
struct ShapeEdit {
  std::string_view option;
  EditScope scope;
  std::variant<Slice, Transpose, Squeeze, Reshape, Join, Resize, Crop, Channels, Decode> action;
};

// The slices that may take rows.
struct RowSlices {
  // The slices of every tensor that come before any edit which could move the first axis.
  std::vector<const Slice*> followed;
  std::vector<const Slice*> others;
};

// What `convert` does to the tensors: the renames, and then the other edits in the order typed.
class Edits {
 public:
  Renames renames;
  Rounding rounding = Rounding::kRefused;
  // Set if the output can be withdrawn, so that the last edit may be checked as it is written.
  std::shared_ptr<LateCasts> late_casts;
  JoinOrder join_order;

  void add(ShapeEdit edit) { edits_.emplace_back(std::move(edit)); }
  void add(EditScope scope, Step step);
  void add(EditScope scope, DType dtype);

  bool empty() const { return renames.empty() && edits_.empty(); }
  bool joins() const;
  // `path` is as in the input, so any path may be joined after a rename.
  bool may_join(const Path& path) const;
  bool computes() const;
  // Whether a cast or a decode names the dtype: for the tensor at `path`, or else for any.
  bool casts_to(DType dtype, const std::optional<Path>& path = std::nullopt) const;
  RowSlices row_slices() const;

  // For a picture that waits to be merged: makes the first edits now if they are those of pictures,
  // so that only the small result is held. apply() goes on from there.
  void edit_ahead(Tensor& picture) const;

  // Both overloads throw UsageError.
  void apply(Document& document, Findings& findings);
  // For tensors beside the document's own, which are neither renamed nor joined.
  void apply(Node& tree, const Path& path, Findings& findings) {
    edit_each(edits_, tree, path, findings);
  }
  void require_matches() const;

 private:
  using Edit = std::variant<ShapeEdit, ValueEdit>;

  template <class... Actions>
  static bool is_one_of(const Edit& edit) {
    const auto* const shape = std::get_if<ShapeEdit>(&edit);
    return shape != nullptr && (std::holds_alternative<Actions>(shape->action) || ...);
  }
  Tensor rearranged(const Tensor& tensor, const ShapeEdit& edit, bool is_joined_later,
                    const Place& place) const;
  void require_known_colors(const Document& document) const;
  void edit_each(std::span<Edit> edits, Node& tree, const Path& path, Findings& findings) const;
  void join(ShapeEdit& edit, Document& document) const;

  std::vector<Edit> edits_;
};

}  // namespace tenvert
