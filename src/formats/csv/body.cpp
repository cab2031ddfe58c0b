#include "formats/csv/body.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"

namespace tenvert::csv {
namespace {

void add_example(ColumnProfile& column, Spelling spelling, Bytes cell, size_t offset) {
  if (column.spellings.contains(spelling)) return;
  column.spellings.insert(spelling);
  column.examples.push_back({spelling, std::string(cell), offset});
}

}  // namespace

Body::Body(Bytes file, const TableLayout& layout) : file_(file), layout_(layout) {
  constexpr size_t kPieceSize = size_t{256} << 10;
  for (Records row(file, layout.separator, layout.body); row.next(); ++rows_) {
    if (row.line().size() + 1 < layout.width()) cells(row);
    if (pieces_.empty() || row.begin() - pieces_.back().begin >= kPieceSize) {
      pieces_.push_back({row.begin(), 0, rows_});
    }
    pieces_.back().end = row.end();
    last_row_ = row.begin();
  }
}

std::span<const Bytes> Body::cells(Records& row) const {
  const std::span<const Bytes> found = row.cells();
  const size_t width = layout_.width();
  if (found.size() >= width && std::ranges::all_of(found.subspan(width), &Bytes::empty)) {
    return found.first(width);
  }
  const bool may_be_number = found.size() > width && layout_.separator == ',';
  refuse(Rule::kRagged, {"", row.begin()},
         fmt::format("this row has {}, but the {} has {}", counted(found.size(), "cell"),
                     layout_.has_header ? "header" : "first row", width),
         may_be_number
             ? "quote each cell that holds a comma, as decimal commas and thousands "
               "separators do, and remove any title that has no header below it"
             : "give each row a cell for every column, and remove notes around the table");
}

const ColumnProfile::Example& ColumnProfile::first_of(Spellings wanted) const {
  return *std::ranges::find_if(examples,
                               [&](const Example& one) { return wanted.contains(one.spelling); });
}

std::vector<ColumnProfile> profile_columns(const Body& body, std::span<const Body::Piece> pieces) {
  std::vector<ColumnProfile> whole(body.layout().width());
  parallel_ordered(pieces.size(), [&](size_t piece, Scratch&) -> OrderedStep {
    std::vector<ColumnProfile> part(whole.size());
    try {
      for (Records row = body.records(pieces[piece]); row.next();) {
        auto column = part.begin();
        for (const Bytes cell : body.cells(row)) {
          const Spelling spelling = spelling_of(trim(cell));
          add_example(*column, spelling, cell, row.offset_of(cell));
          if (spelling >= Spelling::kBool)
            ++(spelling == Spelling::kText ? column->texts : column->values);
          ++column;
        }
      }
    } catch (const DataError& data_error) {
      // Thrown in the order of the file, so that the file's first fault is the one reported.
      return [data_error] { throw DataError(data_error.finding); };
    }
    return [&whole, part = std::move(part)] {
      for (size_t i = 0; i < whole.size(); ++i) {
        for (const auto& [spelling, cell, offset] : part[i].examples)
          add_example(whole[i], spelling, cell, offset);
        whole[i].values += part[i].values;
        whole[i].texts += part[i].texts;
      }
    };
  });
  return whole;
}

}  // namespace tenvert::csv
