#include "formats/csv/body.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"

namespace tenvert::csv {
namespace {

bool is_padded(Bytes file, const TableLayout& layout) {
  if (layout.width() == 1) return false;
  for (Records row(file, {layout.separator}, layout.begin); row.next();) {
    if (row.has_tight_cell()) return false;
  }
  return true;
}

}  // namespace

Body::Body(Bytes file, const TableLayout& layout, bool keeps_empty_rows)
    : file_(file),
      layout_(layout),
      syntax_{layout.separator, layout.separator == kBlanks || is_padded(file, layout)} {
  const bool is_lone = layout.width() == 1 && layout.separator != kBlanks;
  Syntax with_gaps = syntax_;
  with_gaps.rows.insert(RowKind::kEmptyCells);
  if (is_lone) with_gaps.rows.insert(RowKind::kBlankLine);
  if (keeps_empty_rows) syntax_ = with_gaps;

  Records row(file, with_gaps, layout.has_header || is_lone ? layout.begin : layout.top);
  if (layout.has_header && row.next()) names_.assign(row.cells().begin(), row.cells().end());
  // Blank lines are within the column only once a row follows them.
  size_t blank_lines = 0;
  size_t begin = 0;
  while (row.next()) {
    if (blank_lines == 0) begin = row.begin();
    if (!syntax_.rows.contains(row.kind())) {
      if (!final_gap_) final_gap_ = row.begin();
    } else if (row.kind() == RowKind::kBlankLine) {
      ++blank_lines;
    } else {
      if (!inner_gap_) inner_gap_ = final_gap_;
      final_gap_.reset();
      add(row, begin, std::exchange(blank_lines, 0) + 1);
    }
  }
  if (is_lone) final_gap_.reset();
}

// Adds `count` rows from `begin`, of which `row` is the last.
void Body::add(Records& row, size_t begin, size_t count) {
  constexpr size_t kPieceSize = size_t{256} << 10;
  if (row.line().size() + 1 < layout_.width()) cells(row);
  if (pieces_.empty() || begin - pieces_.back().begin >= kPieceSize)
    pieces_.push_back({begin, 0, rows_});
  pieces_.back().end = row.end();
  last_row_ = row.begin();
  rows_ += count;
}

std::span<const Bytes> Body::cells(Records& row) const {
  const std::span<const Bytes> found = row.cells();
  const size_t width = layout_.width();
  if (found.size() >= width && std::ranges::all_of(found.subspan(width), &Bytes::empty, trim)) {
    return found.first(width);
  }
  Hint help = "give each row a cell for every column, and remove notes around the table";
  if (found.size() > width && layout_.separator == ',') {
    help =
        "quote each cell that holds a comma, as decimal commas and thousands separators do, and "
        "remove any title that has no header or no numbers below it";
  } else if (width == 1 && layout_.has_header) {
    help = Hint("remove the first row if it is a title, or give {} if it names a lone column",
                Option{Flag::kHeader, "yes"});
  }
  refuse(Rule::kRagged, {"", row.begin()},
         fmt::format("this row has {}, but the {} has {}", counted(found.size(), "cell"),
                     layout_.has_header ? "header" : "first row", width),
         help);
}

std::vector<ColumnProfile> profile_columns(const Body& body, std::span<const Body::Piece> pieces) {
  std::vector<ColumnProfile> whole(body.layout().width());
  parallel_ordered(pieces.size(), [&](size_t piece, Scratch&) -> OrderedStep {
    std::vector<ColumnProfile> part(whole.size());
    try {
      for (Records row = body.records(pieces[piece]); row.next();) {
        auto column = part.begin();
        for (const Bytes cell : body.cells(row)) (column++)->add(cell, row.offset_of(cell));
      }
    } catch (const DataError& data_error) {
      // Errors are thrown in the order of the file, so that the first fault is the one reported.
      return [data_error] { throw DataError(data_error.finding); };
    }
    return [&whole, part = std::move(part)] {
      for (size_t i = 0; i < whole.size(); ++i) whole[i].merge(part[i]);
    };
  });
  return whole;
}

}  // namespace tenvert::csv
