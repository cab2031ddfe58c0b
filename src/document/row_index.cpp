#include "document/row_index.h"

#include <numeric>

namespace tenvert {
RowIndex::RowIndex(std::span<const Ragged::Nesting* const> columns) {
  std::vector<std::pair<size_t, const std::vector<size_t>*>> gapped;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Ragged::Nesting* const column = columns[i];
    if (column == nullptr || !column->present) {
      whole_.push_back(i);
      continue;
    }
    gapped.emplace_back(i, &*column->present);
    starts_.resize(std::max(starts_.size(), column->rows + 1));
    for (const size_t row : *column->present) ++starts_[row + 1];
  }
  if (gapped.empty()) return;
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  others_.resize(starts_.back());
  std::vector<size_t> next = starts_;
  for (const auto& [position, rows] : gapped) {
    for (const size_t row : *rows) others_[next[row]++] = position;
  }
}

}  // namespace tenvert
