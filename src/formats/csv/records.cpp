#include "formats/csv/records.h"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/text.h"
#include "findings/finding.h"

namespace tenvert::csv {

Records::Records(Bytes file, char separator, size_t begin, size_t end)
    : text_(file.substr(0, end)), separator_(separator), at_(begin) {}

Bytes Records::take_line() {
  if (line_feed_ <= at_) line_feed_ = std::min(text_.find('\n', at_), text_.size());
  Bytes line = text_.substr(at_, line_feed_ - at_);
  line = line.substr(0, line.find('\r'));
  at_ = std::min(at_ + line.size() + 1, text_.size());
  return line;
}

// A quote within a cell, as in 5" disk, is a character like any other.
bool Records::has_quoted_cell() {
  if (line_.find('"') == Bytes::npos) return false;
  return std::ranges::any_of(cells(), [](Bytes cell) { return cell.starts_with('"'); });
}

bool Records::next() {
  while (at_ < text_.size()) {
    begin_ = at_;
    line_ = take_line();
    cells_.clear();
    is_quoted_ = has_quoted_cell();
    if (is_quoted_) {
      parse_quoted();
      // A lone "" is how a table of one column tells an empty cell from an empty line.
      if (cells_.size() == 1 || !std::ranges::all_of(cells_, &Bytes::empty)) return true;
    } else if (!std::ranges::all_of(line_,
                                    [&](char c) { return c == separator_ || is_space(c); })) {
      return true;
    }
  }
  return false;
}

const std::vector<Bytes>& Records::cells() {
  if (!cells_.empty()) return cells_;
  for (size_t from = 0; from <= line_.size();) {
    const size_t to = std::min(line_.find(separator_, from), line_.size());
    Bytes cell = line_.substr(from, to - from);
    while (!cell.empty() && is_space(cell.front())) cell.remove_prefix(1);
    while (!cell.empty() && is_space(cell.back())) cell.remove_suffix(1);
    cells_.push_back(cell);
    from = to + 1;
  }
  return cells_;
}

void Records::parse_quoted() {
  struct Row {
    std::deque<std::string>& cells;
    bool is_complete = false;
  } row = {unquoted_};
  const auto on_cell = [](void* text, size_t size, void* state) {
    static_cast<Row*>(state)->cells.emplace_back(Bytes(static_cast<const char*>(text), size));
  };
  const auto on_row = [](int, void* state) { static_cast<Row*>(state)->is_complete = true; };

  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> cleanup(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator_));
  unquoted_.clear();
  for (size_t from = begin_;;) {
    // Its buffer grows by a fixed step, which would make a long cell quadratic.
    csv_set_blk_size(&parser, at_ - begin_ + 1);
    const size_t taken = csv_parse(&parser, &text_[from], at_ - from, on_cell, on_row, &row);
    if (taken < at_ - from) {
      refuse(Rule::kSyntax, {"", from == begin_ ? from + taken : begin_},
             "a quote in this row neither opens nor closes a cell",
             R"(put the whole cell in quotes, and double each quote within it: "5"" disk")");
    }
    if (row.is_complete || at_ == text_.size()) break;
    // The row cannot end before the line of the next quote.
    from = std::exchange(at_, std::min(text_.find('"', at_), text_.size()));
    take_line();
  }
  if (csv_fini(&parser, on_cell, on_row, &row) != 0) {
    refuse(Rule::kSyntax, {"", begin_}, "a quote in this row is never closed",
           "close it, or get the rest of the file if it was cut");
  }
  cells_.assign(unquoted_.begin(), unquoted_.end());
}

}  // namespace tenvert::csv
