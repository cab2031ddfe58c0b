#pragma once

#include <vector>

#include "report/style.h"

namespace tenvert {

struct Column {
  enum class Align { kLeft, kRight };

  std::string_view heading;
  Align align = Align::kLeft;
  // Where the width is short, columns are left out, the highest number first. 0 always stays.
  int dispensable = 0;
};

struct Cell {
  std::string text;  // printable
  Ink ink = Ink::kPlain;
};

using Row = std::vector<Cell>;

// Aligned columns within the style's width. Empty columns are left out, and the texts of the
// first and the last are shortened if need be.
std::string render_table(const std::vector<Column>& columns, const std::vector<Row>& rows,
                         const Style& style, std::string_view indent = "");

}  // namespace tenvert
