#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace tenvert::csv {

// The separators that are recognized. Of two that fit a file equally, the first is the likelier:
// commas within cells are common, and tabs are not.
inline constexpr Bytes kSeparators = "\t;,|";

// How a file lays out its table, as its first rows show.
struct TableLayout {
  char separator = ',';
  std::optional<size_t> title;  // where the lines above the table start
  size_t begin = 0;             // of the table's first row
  size_t body = 0;              // of the rows below the header
  std::vector<std::string> first_row;
  bool has_header = false;
  // Whether it has several columns, and the next row, if there is one, agrees on how many.
  bool is_even = false;

  size_t width() const { return first_row.size(); }
};

// `usual` is the separator where the rows show none. Refuses with `syntax`.
TableLayout sniff_layout(Bytes file, char usual, std::optional<bool> header);

}  // namespace tenvert::csv
