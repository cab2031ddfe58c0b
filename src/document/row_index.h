#pragma once

#include <span>
#include <vector>

#include "document/ragged.h"

namespace tenvert {
// Which of many columns have a value in each row, so that a row costs no more than it holds.
class RowIndex {
 public:
  RowIndex() = default;
  // Null stands for a column without gaps.
  explicit RowIndex(std::span<const Ragged::Nesting* const> columns);

  // Visits the positions of the columns, in order.
  template <class Visit>
  void for_each_in(size_t row, Visit visit) const {
    auto whole = whole_.begin();
    const bool has_others = row + 1 < starts_.size();
    for (size_t i = has_others ? starts_[row] : 0; has_others && i < starts_[row + 1]; ++i) {
      for (; whole != whole_.end() && *whole < others_[i]; ++whole) visit(*whole);
      visit(others_[i]);
    }
    for (; whole != whole_.end(); ++whole) visit(*whole);
  }

 private:
  std::vector<size_t> whole_;
  std::vector<size_t> others_;  // row by row
  std::vector<size_t> starts_;  // of each row within `others_`
};

}  // namespace tenvert
