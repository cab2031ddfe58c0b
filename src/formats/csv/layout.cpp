#include "formats/csv/layout.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/text.h"
#include "findings/finding.h"
#include "formats/csv/cell.h"
#include "formats/csv/records.h"

namespace tenvert::csv {
namespace {

struct SampledRow {
  size_t begin;
  size_t width;
  size_t filled;
  bool starts_filled;
};

struct Sample {
  char separator;
  std::vector<SampledRow> rows;
  // The commonest width above 1, and how many rows have it.
  size_t width = 1;
  size_t agreeing = 0;
};

Sample sample_of(Bytes file, size_t begin, char separator) {
  constexpr size_t kRows = 32;
  constexpr size_t kEnoughBytes = size_t{1} << 20;
  Sample sample = {separator};
  std::map<size_t, size_t> rows_by_width;
  Records records(file, separator, begin);
  // Under a wrong separator, quotes are out of place.
  Findings().attempt([&] {
    while (sample.rows.size() < (records.end() < kEnoughBytes ? kRows : 2) && records.next()) {
      const std::vector<Bytes>& cells = records.cells();
      const auto blank = static_cast<size_t>(std::ranges::count(cells, Bytes()));
      sample.rows.push_back(
          {records.begin(), cells.size(), cells.size() - blank, !cells[0].empty()});
      if (cells.size() > 1 && ++rows_by_width[cells.size()] > sample.agreeing) {
        sample.width = cells.size();
        sample.agreeing = rows_by_width[cells.size()];
      }
    }
  });
  return sample;
}

// A separator must show in the first row, or else in most of them.
Sample best_sample(Bytes file, size_t begin, Bytes separators, char usual) {
  Sample best = {usual};
  for (const char separator : separators) {
    Sample sample = sample_of(file, begin, separator);
    const bool is_likely =
        sample.agreeing > 0 && (sample.rows[0].width > 1 ||
                                (sample.agreeing > 1 && 2 * sample.agreeing >= sample.rows.size()));
    if (is_likely && sample.agreeing > best.agreeing) best = std::move(sample);
  }
  return best;
}

bool has_cell(std::span<const Bytes> cells, bool (*is_such)(Spelling)) {
  return std::ranges::any_of(cells, is_such, spelling_of);
}

// Where the table starts, if lines of a title stand above it. Only a header can show that.
std::optional<size_t> below_title(Bytes file, const Sample& sample) {
  const auto is_title = [&](const SampledRow& row) {
    return row.starts_filled &&
           (row.filled == 1 || (row.filled == 2 && (sample.width > 3 || row.width < sample.width)));
  };
  const auto first = std::ranges::find_if_not(sample.rows, is_title);
  if (first == sample.rows.begin() || first == sample.rows.end() || first->width != sample.width)
    return std::nullopt;
  Records records(file, sample.separator, first->begin);
  records.next();
  const bool is_bare = sample.rows[0].width == 1;
  const bool is_comment = is_bare && file[sample.rows[0].begin] == '#';
  const bool is_header =
      has_cell(records.cells(), is_words) && (is_bare || !has_cell(records.cells(), is_number));
  return is_header || is_comment ? std::optional(first->begin) : std::nullopt;
}

// What pandas writes above an index and columns that have no names: ",0,1,2".
bool numbers_its_columns(std::span<const Bytes> cells) {
  for (size_t i = 1; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - 1)) return false;
  }
  return cells.size() > 2 && cells[0].empty();
}

}  // namespace

TableLayout sniff_layout(Bytes file, char usual, std::optional<bool> header) {
  size_t begin = bom_length(file);
  Bytes separators = kSeparators;
  // Excel's own way to name the separator.
  if (const Bytes start = file.substr(begin, 6);
      start.size() == 6 && start.starts_with("sep=") && is_space(start[5])) {
    separators = start.substr(4, 1);
    usual = separators[0];
    begin += start.size();
  }
  const Sample sample = best_sample(file, begin, separators, usual);
  TableLayout layout = {sample.separator};
  if (const auto table = header.value_or(true) ? below_title(file, sample) : std::nullopt) {
    layout.title = sample.rows[0].begin;
    begin = *table;
  }
  Records records(file, layout.separator, begin);
  if (!records.next()) return layout;
  const std::vector<Bytes>& cells = records.cells();
  layout.first_row.assign(cells.begin(), cells.end());
  layout.has_header = header ? *header : has_cell(cells, is_words) || numbers_its_columns(cells);
  layout.begin = records.begin();
  layout.body = layout.has_header ? records.end() : records.begin();
  layout.is_even = layout.width() > 1 &&
                   (records.next() ? records.cells().size() == layout.width() : !layout.has_header);
  return layout;
}

}  // namespace tenvert::csv
