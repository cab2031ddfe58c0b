#pragma once

#include <deque>
#include <vector>

#include "base/sink.h"
#include "report/style.h"

namespace tenvert {

struct Column {
  enum class Align { kLeft, kRight };

  std::string_view heading;
  Align align = Align::kLeft;
  // Where the width is short, columns are left out, the highest number first. 0 always stays,
  // and 1 stays until the first column can be shortened no further.
  int drop_order = 0;
  // The last column shrinks to this before another one goes.
  size_t least_width = 16;
};

struct Cell {
  std::string text;  // printable
  Color ink = Color::kPlain;
};

using Row = std::vector<Cell>;

// Aligned columns within the style's width. Empty columns are left out, and the texts of the
// first and the last are shortened if need be.
class Table {
 public:
  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  size_t size() const { return rows_.size(); }
  void add(const Row& row);
  // Puts text before the first cell of a row.
  void prepend(size_t row, std::string_view text);
  void write(const Style& style, std::string_view indent, const Sink& sink) const;

 private:
  std::pair<std::string_view, std::string_view> first_cell(size_t row) const;
  std::vector<size_t> choose_widths(size_t limit) const;

  std::vector<Column> columns_;
  std::vector<uint32_t> prepended_;  // how many bytes, for each row
  // Each cell is a byte for its ink, its text, and a newline.
  std::deque<std::string> rows_;
};

std::string render_table(const std::vector<Column>& columns, const std::vector<Row>& rows,
                         const Style& style, std::string_view indent = "");

}  // namespace tenvert
