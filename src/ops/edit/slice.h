#pragma once

#include <variant>

#include "tensor/tensor.h"

namespace tenvert {

// NumPy's basic indexing: "0, ::-1, ..., None".
class Slice {
 public:
  // Throws UsageError.
  explicit Slice(std::string_view text);

  // A view that reads only the elements it holds. Throws UsageError if it does not suit the shape.
  Tensor apply(const Tensor& tensor, const Place& place) const;
  // What this slice does to the first of `ndim` axes, as a slice for a tensor of any rank.
  Slice along_first_axis(size_t ndim) const;
  bool keeps_first_axis(size_t ndim) const;
  bool picks_one_row() const {
    return !items_.empty() && std::holds_alternative<int64_t>(items_[0]);
  }

 private:
  struct Range {
    std::optional<int64_t> start;
    std::optional<int64_t> stop;
    int64_t step = 1;
  };
  struct Ellipsis {};
  struct NewAxis {};
  using Item = std::variant<int64_t, Range, Ellipsis, NewAxis>;

  static Item parse_item(std::string_view text);
  std::vector<Item> items_for(const Tensor& tensor, const Place& place) const;

  std::vector<Item> items_;
};

// "2,3", also in brackets or parentheses, or as "2x3". Throws UsageError, naming `option`.
Shape parse_sizes(std::string_view text, std::string_view option);

// One size may be -1. Refuses with `element-count`.
Tensor reshaped(const Tensor& tensor, Shape shape, const Place& place);

}  // namespace tenvert
