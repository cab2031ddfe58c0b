#include "formats/csv/read_back.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/text.h"
#include "formats/csv/column.h"
#include "formats/csv/layout.h"
#include "formats/csv/totals.h"
#include "tensor/scalar.h"

namespace tenvert::csv {
namespace {

size_t row_count(const Tensor& tensor) {
  return tensor.ndim() == 0 ? 1 : static_cast<size_t>(tensor.shape()[0]);
}

void warn(const Place& place, const char* message, const Hint& options, Findings& findings) {
  findings.warn(Rule::kLossy, place, message, Hint("read it back with {}", options));
}

void check_text(const Leaf& leaf, bool may_have_totals, Findings& findings) {
  const size_t count = leaf.tensor.count();
  const size_t rows = row_count(leaf.tensor);
  std::vector<ColumnProfile> columns(count / rows);
  size_t position = 0;
  bool is_total = false;
  leaf.tensor.for_each_text([&](Bytes text) {
    // Once a tenth of its cells are words, a column is text whatever follows.
    ColumnProfile& column = columns[position % columns.size()];
    if (column.texts < rows / 10 + 2) column.add(text, 0);
    if (++position + columns.size() > count && is_total_label(text)) is_total = true;
  });
  const auto stays_text = [](const ColumnProfile& column) {
    return column.kind() == ColumnKind::kText || column.kind() == ColumnKind::kCodes;
  };
  const Option as_text = dtype_option(leaf.place.path, DType::kString);
  if (!std::ranges::all_of(columns, stays_text)) {
    warn(leaf.place,
         "a table has no dtypes, and this text looks like numbers, bools or missing values",
         as_text, findings);
  } else if (is_total && may_have_totals) {
    warn(leaf.place, "readers may take the last row for a row of totals", as_text, findings);
  }
}

void check_unsigned(const Leaf& leaf, Findings& findings) {
  constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();
  if (!find_element<uint64_t>(leaf.tensor, [](uint64_t value) { return value > kLargest; })) return;
  warn(leaf.place, "a table has no dtypes, and these numbers do not fit int64",
       dtype_option(leaf.place.path, DType::kUint64), findings);
}

// A row of missing values looks like the empty rows that spreadsheets leave.
void check_empty_rows(std::span<const Leaf> tensors, Findings& findings) {
  const size_t rows = row_count(tensors[0].tensor);
  if (tensors.size() == 1 && tensors[0].tensor.count() == rows) return;
  std::vector<bool> is_filled(rows);
  for (const Leaf& leaf : tensors) {
    const size_t width = leaf.tensor.count() / rows;
    size_t position = 0;
    leaf.tensor.for_each_text([&](Bytes text) {
      if (!text.empty()) is_filled[position / width] = true;
      ++position;
    });
  }
  const auto empty = std::find(is_filled.begin(), is_filled.end(), false);
  if (empty == is_filled.end()) return;
  warn({item_path("", static_cast<size_t>(empty - is_filled.begin()))},
       "this row has only empty text, so readers skip it", Option{Flag::kEmptyRows, "keep"},
       findings);
}

void check_header(bool has_header, Bytes start, char separator, Findings& findings) {
  const TableLayout layout = sniff_layout(start, separator, std::nullopt);
  const bool is_refused = layout.header_doubt && layout.header_doubt->severity == Severity::kError;

  if (layout.has_header == has_header && !is_refused) return;
  warn({},
       has_header ? "these names look like a row of values"
                  : "the table has no names, and its first row looks like a header",
       Option{Flag::kHeader, has_header ? "yes" : "no"}, findings);
}

}  // namespace

void warn_of_misreading(std::span<const Leaf> tensors, bool has_header, Bytes start, char separator,
                        Findings& findings) {
  const auto is_of_text = [](const Leaf& leaf) { return is_text(leaf.tensor.dtype()); };
  check_header(has_header, start, separator, findings);
  const bool is_all_text = std::ranges::all_of(tensors, is_of_text);
  if (is_all_text) check_empty_rows(tensors, findings);
  for (const Leaf& leaf : tensors) {
    if (leaf.tensor.dtype() == DType::kUint64) check_unsigned(leaf, findings);
    if (!is_of_text(leaf)) continue;
    if (leaf.place.path.empty()) {
      warn(leaf.place, "text without a name is read column by column",
           dtype_option({}, DType::kString), findings);
    } else {
      check_text(leaf, !is_all_text && row_count(leaf.tensor) > 1, findings);
    }
  }
}

}  // namespace tenvert::csv
