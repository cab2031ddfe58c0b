#pragma once

#include <span>

#include "findings/finding.h"
#include "formats/csv/cell.h"
#include "formats/csv/layout.h"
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
  Body(Bytes file, const TableLayout& layout);

  Bytes file() const { return file_; }
  const TableLayout& layout() const { return layout_; }
  size_t rows() const { return rows_; }
  size_t last_row() const { return last_row_; }  // where it starts
  std::span<const Piece> pieces() const { return pieces_; }
  Records records(const Piece& piece) const {
    return {file_, layout_.separator, piece.begin, piece.end};
  }
  // A cell for each column. Refuses with `ragged`.
  std::span<const Bytes> cells(Records& row) const;

 private:
  Bytes file_;
  const TableLayout& layout_;
  std::vector<Piece> pieces_;
  size_t rows_ = 0;
  size_t last_row_ = 0;
};

// What the cells of one column look like.
struct ColumnProfile {
  struct Example {
    Spelling spelling;
    std::string cell;
    size_t offset;
  };

  Spellings spellings;
  std::vector<Example> examples;  // the first of each spelling, in the file's order
  size_t values = 0;              // numbers, amounts and bools
  size_t texts = 0;

  const Example& first_of(Spellings wanted) const;
};

// One for each column.
std::vector<ColumnProfile> profile_columns(const Body& body, std::span<const Body::Piece> pieces);

}  // namespace tenvert::csv
