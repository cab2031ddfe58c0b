#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "findings/finding.h"

namespace tenvert::csv {

// The separators that are recognized. Of two that fit a file equally, the first is the likelier:
// commas within cells are common, and tabs are not.
inline constexpr Bytes kSeparators = "\t;,|";

// How many rows show the layout.
inline constexpr size_t kSampledRows = 32;

// How a file lays out its table, as its first rows show.
struct TableLayout {
  char separator = ',';
  std::optional<size_t> title;         // where the lines above the table start
  size_t top = 0;                      // below the title, and above any empty rows
  size_t begin = 0;                    // of the table's first row
  std::vector<std::string> first_row;  // without the blanks around its cells
  bool has_header = false;
  std::optional<Finding> header_doubt;
  // Whether the first row has several columns or comments, and any next row has as many columns.
  bool is_even = false;

  size_t width() const { return first_row.size(); }
};

// Whether the line has just numbers and blanks, as numpy.savetxt writes them.
bool is_spaced_numbers(Bytes line);

// `usual` is the separator where the rows show none. Refuses with `syntax`.
TableLayout sniff_layout(Bytes file, char usual, std::optional<bool> header);

}  // namespace tenvert::csv
