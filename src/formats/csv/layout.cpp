#include "formats/csv/layout.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "base/text.h"
#include "findings/finding.h"
#include "formats/csv/cell.h"
#include "formats/csv/header.h"
#include "formats/csv/records.h"

namespace tenvert::csv {
namespace {

bool is_in_sample(size_t rows, size_t bytes) {
  constexpr size_t kEnoughBytes = size_t{1} << 20;
  return rows < (bytes < kEnoughBytes ? kSampledRows : 2);
}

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
  Sample sample = {separator};
  std::map<size_t, size_t> rows_by_width;
  Records records(file, {separator}, begin);
  // Under a wrong separator, quotes are out of place.
  Findings().attempt([&] {
    while (is_in_sample(sample.rows.size(), records.end()) && records.next()) {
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

// The next rows that have `width` cells; no profiles if there are none.
std::vector<ColumnProfile> profile_sample(Records& records, size_t width) {
  std::vector<ColumnProfile> columns;
  Findings().attempt([&] {
    for (size_t rows = 1; is_in_sample(rows, records.end()) && records.next(); ++rows) {
      if (records.cells().size() < width) continue;
      columns.resize(width);
      for (size_t i = 0; i < width; ++i) columns[i].add(records.cells()[i], records.begin());
    }
  });
  return columns;
}

// Where the table starts, if lines of a title stand above the table. Only a header above numbers,
// or the marks of comments, can show a title.
std::optional<size_t> below_title(Bytes file, const Sample& sample) {
  const auto is_title = [&](const SampledRow& row) {
    return row.starts_filled &&
           (row.filled == 1 || (row.filled == 2 && (sample.width > 3 || row.width < sample.width)));
  };
  const auto first = std::ranges::find_if_not(sample.rows, is_title);
  if (first == sample.rows.begin() || first == sample.rows.end() || first->width != sample.width)
    return std::nullopt;
  const auto is_comment = [&](const SampledRow& row) {
    return file[row.begin] == '#' && row.width < sample.width;
  };
  Records records(file, {sample.separator}, first->begin);
  records.next();
  const std::vector<std::string> names(records.cells().begin(), records.cells().end());
  const bool has_words = has_cell(records.cells(), is_words);
  const bool has_numbers = has_cell(records.cells(), is_number);
  const std::vector<ColumnProfile> below = profile_sample(records, names.size());
  const bool is_above_numbers = std::ranges::any_of(below, [](const ColumnProfile& column) {
    return column.numbers > 0 &&
           (column.numbers >= column.others || column.kind() != ColumnKind::kText);
  });
  if (std::all_of(sample.rows.begin(), first, is_comment) && (is_above_numbers || !has_words))
    return first->begin;
  if (!has_words || !is_above_numbers) return std::nullopt;
  const HeaderGuess guess = guess_header(names, below, first->begin);
  const bool is_header =
      sample.rows[0].width == 1 || !has_numbers || (guess.is_header && !guess.doubt);
  return is_header ? std::optional(first->begin) : std::nullopt;
}

// Where the table starts, if it is as numpy.savetxt writes it: comments, or one line of names,
// above numbers between blanks.
std::optional<size_t> start_of_spaced(Bytes file, size_t begin, std::optional<bool> header) {
  Records records(file, {kBlanks, true, {RowKind::kFilled, RowKind::kBlankLine}}, begin);
  size_t comments = 0;
  do {
    if (!records.next()) return std::nullopt;
    if (records.line().starts_with('#')) ++comments;
  } while (records.line().starts_with('#') || records.kind() != RowKind::kFilled);
  const size_t start = records.begin();
  const Bytes line = records.line();
  if (std::ranges::any_of(Bytes("\t,;|\""), [&](char c) { return line.find(c) != Bytes::npos; }))
    return std::nullopt;
  const size_t width = records.cells().size();
  if (is_spaced_numbers(line)) {
    if (header == true && comments > 0 && width > 1) {
      refuse(Rule::kMissingField, {"", start},
             "this row holds numbers, and only comments stand above it",
             Hint("remove the # before the names, or leave out {}", Flag::kHeader));
    }
    // Above a lone column, one such line may be a name, like "# of items".
    const bool has_comments = comments > 1 || (comments == 1 && line.find('e') != Bytes::npos);
    return width > 1 || (has_comments && header != true) ? std::optional(start) : std::nullopt;
  }
  // Whole numbers below a name of several words may be lists, such as token ids.
  const bool has_names = width > 1 && header != false && records.next() &&
                         records.cells().size() == width && is_spaced_numbers(records.line()) &&
                         records.line().find('.') != Bytes::npos;
  return has_names ? std::optional(start) : std::nullopt;
}

void read_first_row(Bytes file, std::optional<bool> header, TableLayout& layout) {
  Records records(file, {layout.separator}, layout.top);
  if (!records.next()) return;
  layout.first_row.assign(records.cells().begin(), records.cells().end());
  layout.begin = records.begin();
  Records below(file, {layout.separator}, records.end());
  if (header) {
    layout.has_header = *header;
  } else if (layout.separator == kBlanks) {
    layout.has_header = !is_spaced_numbers(records.line());
  } else {
    const size_t needed = has_cell(records.cells(), is_words) ? layout.width() : 1;
    HeaderGuess guess = guess_header(layout.first_row, profile_sample(below, needed), layout.begin);
    layout.has_header = guess.is_header;
    layout.header_doubt = std::move(guess.doubt);
  }
  layout.is_even = (layout.width() > 1 || layout.separator == kBlanks) &&
                   (records.next() ? records.cells().size() == layout.width() : !layout.has_header);
}

}  // namespace

bool is_spaced_numbers(Bytes line) {
  if (line.find_first_not_of("0123456789.+-eE nNaAiIfFtTyY") != Bytes::npos) return false;
  Records records(line, {kBlanks}, 0);
  return records.next() && std::ranges::all_of(records.cells(), [](Bytes cell) {
           const auto number = number_in(cell, '.');
           return number ? !number->is_grouped : lowercase(cell) == "nan" || cell == "-nan";
         });
}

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
  TableLayout layout = {.separator = usual, .top = begin};
  if (const auto start =
          separators == kSeparators ? start_of_spaced(file, begin, header) : std::nullopt) {
    layout = {.separator = kBlanks, .top = *start};
  } else {
    const Sample sample = best_sample(file, begin, separators, usual);
    const auto table = header.value_or(true) ? below_title(file, sample) : std::nullopt;
    if (table) layout = {.title = sample.rows[0].begin, .top = *table};
    // A header of one cell leaves the separators below it as text.
    const bool is_lone =
        !table && header == true && !sample.rows.empty() && sample.rows[0].width == 1;
    if (!is_lone) layout.separator = sample.separator;
  }
  read_first_row(file, header, layout);
  return layout;
}

}  // namespace tenvert::csv
