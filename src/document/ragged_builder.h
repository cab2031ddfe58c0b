#pragma once

#include <span>
#include <vector>

#include "document/node.h"

namespace tenvert {

// Follows the shapes of a column's rows. It stores nothing for each row until one of them differs.
class RaggedBuilder {
 public:
  // Rows come in order, and one that is left out is a gap.
  void add_row(size_t row, std::span<const int64_t> shape);
  // The same for the first row's shape. False, with nothing added, after a gap or another shape.
  bool add_like_first(size_t row) {
    const bool is_regular = is_even_ && row == added_;
    added_ += is_regular ? 1 : 0;
    return is_regular;
  }
  // For a row that is ragged itself: each list and each even block in it follows, in text order.
  void start_uneven_row(size_t row);
  void add_list(size_t depth, size_t length);
  void add_block(size_t depth, std::span<const int64_t> shape);

  size_t rows_with_values() const { return added_; }
  // The row that holds the value at `position`, and the value's index within it.
  std::pair<size_t, Shape> locate(size_t position) const;

  // A Tensor if all `rows` have one shape, Ragged if they have one rank, and otherwise Invalid.
  // `irregularity` says where they first differ.
  Node finish(const Tensor& values, size_t rows, const std::function<Finding()>& irregularity) &&;

 private:
  void note_row(size_t row);
  void become_uneven();
  void list_present_rows();

  size_t added_ = 0;
  bool is_even_ = true;
  Shape shape_;
  std::optional<size_t> rank_;  // the depth of the values
  bool ranks_differ_ = false;
  std::optional<std::vector<size_t>> present_;
  std::vector<std::vector<size_t>> ends_;
};

}  // namespace tenvert
