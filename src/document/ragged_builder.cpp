#include "document/ragged_builder.h"

#include <algorithm>
#include <numeric>

namespace tenvert {

void RaggedBuilder::add_row(size_t row, std::span<const int64_t> shape) {
  if (added_ == 0) shape_.assign(shape.begin(), shape.end());
  if (is_even_ && !std::ranges::equal(shape, shape_)) become_uneven();
  if (!is_even_) add_block(0, shape);
  note_row(row);
}

void RaggedBuilder::start_uneven_row(size_t row) {
  if (is_even_) become_uneven();
  note_row(row);
}

void RaggedBuilder::add_list(size_t depth, size_t length) {
  if (ends_.size() <= depth) ends_.resize(depth + 1);
  ends_[depth].push_back((ends_[depth].empty() ? 0 : ends_[depth].back()) + length);
}

void RaggedBuilder::add_block(size_t depth, std::span<const int64_t> shape) {
  size_t lists = 1;
  for (const int64_t size : shape) {
    for (size_t i = 0; i < lists; ++i) add_list(depth, static_cast<size_t>(size));
    lists *= static_cast<size_t>(size);
    ++depth;
  }
  if (lists == 0) return;
  ranks_differ_ = ranks_differ_ || rank_.value_or(depth) != depth;
  rank_ = depth;
}

void RaggedBuilder::note_row(size_t row) {
  if (row != added_) list_present_rows();
  if (present_) present_->push_back(row);
  ++added_;
}

void RaggedBuilder::list_present_rows() {
  if (present_) return;
  present_.emplace(added_);
  std::iota(present_->begin(), present_->end(), 0);
}

void RaggedBuilder::become_uneven() {
  is_even_ = false;
  for (size_t row = 0; row < added_; ++row) add_block(0, shape_);
}

std::pair<size_t, Shape> RaggedBuilder::locate(size_t position) const {
  Shape index;
  if (is_even_) {
    const size_t row_size = std::max<size_t>(1, TensorType(DType::kBool, shape_).count());
    index = unravel(position % row_size, shape_);
    position /= row_size;
  }
  for (size_t depth = ends_.size(); depth-- > 0;) {
    const std::vector<size_t>& ends = ends_[depth];
    const auto list = static_cast<size_t>(std::ranges::upper_bound(ends, position) - ends.begin());
    index.insert(index.begin(), static_cast<int64_t>(position - (list == 0 ? 0 : ends[list - 1])));
    position = list;
  }
  return {present_ && position < present_->size() ? (*present_)[position] : position, index};
}

Node RaggedBuilder::finish(const Tensor& values, size_t rows,
                           const std::function<Finding()>& irregularity) && {
  if (is_even_ && added_ == rows) {
    shape_.insert(shape_.begin(), static_cast<int64_t>(rows));
    return {values.viewed_as({values.dtype(), std::move(shape_)})};
  }
  if (is_even_) become_uneven();
  if (ranks_differ_ || rank_.value_or(ends_.size()) != ends_.size()) return {Invalid{}};
  if (added_ != rows) list_present_rows();
  return {Ragged{values, std::make_shared<const Ragged::Nesting>(Ragged::Nesting{
                             rows, std::move(present_), std::move(ends_), irregularity()})}};
}

}  // namespace tenvert
