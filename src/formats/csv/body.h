#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "findings/finding.h"
#include "formats/csv/layout.h"
#include "formats/csv/profile.h"
#include "formats/csv/records.h"

namespace tenvert::csv {

// The rows below the header, cut into pieces that threads can read apart.
class Body {
 public:
  struct Piece {
    size_t begin;
    size_t end;
    size_t first_row;
  };

  // Refuses with `syntax` or `ragged`. Afterwards, rows times width is at most the file's size.
  Body(Bytes file, const TableLayout& layout, bool keeps_empty_rows);

  Bytes file() const { return file_; }
  const TableLayout& layout() const { return layout_; }
  // The header's cells, if there is one.
  const std::vector<std::string>& names() const { return names_; }
  size_t rows() const { return rows_; }
  size_t last_row() const { return last_row_; }  // where it starts
  std::span<const Piece> pieces() const { return pieces_; }
  Records records(const Piece& piece) const { return {file_, syntax_, piece.begin, piece.end}; }
  // Where the first empty row was skipped that has a row below it, and the first at the end.
  std::optional<size_t> inner_gap() const { return inner_gap_; }
  std::optional<size_t> final_gap() const { return final_gap_; }
  // A cell for each column. Refuses with `ragged`.
  std::span<const Bytes> cells(Records& row) const;

 private:
  void add(Records& row, size_t begin, size_t count);

  Bytes file_;
  const TableLayout& layout_;
  Syntax syntax_;
  std::vector<std::string> names_;
  std::vector<Piece> pieces_;
  size_t rows_ = 0;
  size_t last_row_ = 0;
  std::optional<size_t> inner_gap_;
  std::optional<size_t> final_gap_;
};

// Returns a profile for each column.
std::vector<ColumnProfile> profile_columns(const Body& body, std::span<const Body::Piece> pieces);

}  // namespace tenvert::csv
