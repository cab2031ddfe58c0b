#include "document/ragged.h"

#include <algorithm>

namespace tenvert {

std::optional<size_t> Ragged::Nesting::find_row(size_t row) const {
  if (!present) return row;
  const auto found = std::ranges::lower_bound(*present, row);
  if (found == present->end() || *found != row) return std::nullopt;
  return found - present->begin();
}

Shape Ragged::shape() const {
  Shape sizes = {static_cast<int64_t>(nesting->rows)};
  for (const std::vector<size_t>& ends : nesting->ends) {
    const size_t size = ends.empty() ? 0 : ends[0];
    const auto differs = [&](size_t begin, size_t end) { return end - begin != size; };
    const bool varies = std::ranges::adjacent_find(ends, differs) != ends.end();
    sizes.push_back(varies ? -1 : static_cast<int64_t>(size));
  }
  return sizes;
}

}  // namespace tenvert
