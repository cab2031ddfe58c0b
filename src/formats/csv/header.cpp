#include "formats/csv/header.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "base/text.h"

namespace tenvert::csv {
namespace {

using Cells = std::span<const std::string>;

// How pandas names columns that have no names.
bool counts_from_zero(Cells cells) {
  size_t next = 0;
  return std::ranges::all_of(
      cells, [&](const std::string& cell) { return cell == std::to_string(next++); });
}

bool are_distinct_years(Cells cells) {
  std::set<uint64_t> years;
  return std::ranges::all_of(cells, [&](const std::string& cell) {
    const uint64_t year = to_integer<uint64_t>(cell).value_or(0);
    return cell.size() == 4 && year >= 1800 && year <= 2200 && years.insert(year).second;
  });
}

bool has_fraction(const std::string& cell) {
  using enum Spelling;
  return Spellings{kPoint, kComma, kPointOrGroup, kCommaOrList}.contains(spelling_of(cell));
}

// What stands in place of a value, and is no name: #REF!, #NAME?, ? or -.
bool is_placeholder(const std::string& cell) {
  return cell == "?" || cell == "-" ||
         (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')));
}

bool holds_values(const ColumnProfile& column) {
  const ColumnKind kind = column.kind();
  return kind == ColumnKind::kBools || (kind != ColumnKind::kText && column.numbers > 0);
}

Finding doubt(Severity severity, size_t offset, std::string message) {
  return {Rule::kReinterpreted,
          severity,
          {"", offset},
          std::move(message),
          Hint("give {} if it names the columns, or {} if it holds values",
               Option{Flag::kHeader, "yes"}, Option{Flag::kHeader, "no"})};
}

HeaderGuess fits_column(const std::string& cell, size_t offset) {
  return {false, doubt(Severity::kError, offset,
                       "the first row has text, but " + quote(cell) + " fits the column below it")};
}

// The row is 0, 1, 2 and so on, after an empty cell if it `has_index`.
HeaderGuess counting_row(Cells row, bool has_index, const ColumnProfile& first, size_t offset) {
  if (has_index && first.examples[0].cell == "0") return {true};
  // A lone column of labels or positions starts with 0 as often as not.
  if (row.size() == 1 && first.spellings == Spellings{Spelling::kInteger}) return {};
  return {false, doubt(Severity::kError, offset,
                       "the first row counts from 0, as the header that pandas writes does")};
}

bool may_be_index(const ColumnProfile& column) {
  return column.others == 0 && column.numbers > 0 && !column.spellings.intersects(kGaps);
}

// A number above bools, or a bool above numbers.
bool is_unlike_column(const std::string& cell, const ColumnProfile& column) {
  const Spelling spelling = spelling_of(cell);
  const ColumnKind kind = column.kind();
  return (kind == ColumnKind::kBools && is_number(spelling)) ||
         (kind == ColumnKind::kNumbers && column.numbers > 0 && spelling == Spelling::kBool);
}

HeaderGuess row_of_values(Cells row, std::span<const ColumnProfile> below, size_t offset) {
  for (size_t i = 0; i < std::min(row.size(), below.size()); ++i) {
    if (is_unlike_column(row[i], below[i]))
      return {false,
              doubt(Severity::kError, offset, quote(row[i]) + " is unlike the column below it")};
  }
  return {};
}

HeaderGuess without_words(Cells row, std::span<const ColumnProfile> below, size_t offset) {
  // pandas leaves the cell above its index empty.
  const bool has_index = row.size() > 1 && row[0].empty();
  const Cells names = row.subspan(has_index ? 1 : 0);
  if (has_index && names.size() > 1 && (counts_from_zero(names) || are_distinct_years(names)))
    return {true};
  if (below.empty()) return {};
  if (counts_from_zero(names)) return counting_row(row, has_index, below[0], offset);
  if (has_index && may_be_index(below[0]) && std::ranges::none_of(names, &std::string::empty)) {
    return {
        false,
        doubt(Severity::kError, offset,
              "only the first cell of the first row is empty, as pandas leaves it above an index")};
  }
  return row_of_values(row, below, offset);
}

}  // namespace

HeaderGuess guess_header(Cells row, std::span<const ColumnProfile> below, size_t offset) {
  if (std::ranges::none_of(row, is_words, spelling_of)) return without_words(row, below, offset);
  // The row's cells above the columns of values.
  std::vector<std::string> values;
  std::vector<std::string> words;
  // Cells that would be at home in their columns: a missing value, or a year above a year.
  std::vector<std::string> alike;
  for (size_t i = 0; i < below.size(); ++i) {
    if (!holds_values(below[i])) continue;
    const Spelling spelling = spelling_of(row[i]);
    if (is_words(spelling) || (i == 0 && row[i].empty())) {
      words.push_back(row[i]);
    } else if (!is_gap(spelling)) {
      values.push_back(row[i]);
      if (are_distinct_years({&below[i].examples[0].cell, 1})) alike.push_back(row[i]);
    } else if (!row[i].empty()) {
      alike.push_back(row[i]);
    }
  }
  const bool has_fractions = std::ranges::any_of(values, has_fraction);
  if (words.empty() && !has_fractions && values.size() < 2 && !alike.empty())
    return fits_column(alike[0], offset);
  if (are_distinct_years(values)) return {true};
  if (words.empty() && has_fractions) return {};
  if (has_fractions || std::ranges::all_of(words, is_placeholder))
    return fits_column(values[0], offset);
  if (counts_from_zero(values)) return {true};
  return {true, doubt(Severity::kWarning, offset,
                      "the first row has numbers, but is read as the header since " +
                          quote(words[0]) + " is none")};
}

}  // namespace tenvert::csv
