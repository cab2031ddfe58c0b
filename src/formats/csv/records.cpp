#include "formats/csv/records.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "findings/finding.h"

namespace tenvert::csv {

Records::Records(Bytes file, Syntax syntax, size_t begin, size_t end)
    : text_(file.substr(0, end)), syntax_(syntax), at_(begin) {}

Bytes Records::take_line() {
  if (line_feed_ <= at_) line_feed_ = std::min(text_.find('\n', at_), text_.size());
  Bytes line = text_.substr(at_, line_feed_ - at_);
  line = line.substr(0, line.find('\r'));
  end_line(at_ + line.size());
  return line;
}

// Python's csv module ends lines in \r\r\n on Windows, unless its file has newline="".
void Records::end_line(size_t at) {
  const Bytes rest = text_.substr(at);
  const size_t length = rest.starts_with("\r\n") ? 2 : rest.starts_with("\r\r\n") ? 3 : 1;
  at_ = std::min(at + length, text_.size());
}

// A quote within a cell, as in 5" disk, is a character like any other.
bool Records::has_quoted_cell() {
  if (syntax_.separator == kBlanks || line_.find('"') == Bytes::npos) return false;
  return std::ranges::any_of(cells(), [](Bytes cell) { return trim(cell).starts_with('"'); });
}

RowKind Records::read_row() {
  begin_ = at_;
  line_ = take_line();
  cells_.clear();
  is_quoted_ = has_quoted_cell();
  if (is_quoted_) {
    parse_quoted();
    // A lone "" is how a table of one column tells an empty cell from an empty line.
    const bool is_filled = cells_.size() == 1 || !std::ranges::all_of(cells_, &Bytes::empty);
    return is_filled ? RowKind::kFilled : RowKind::kEmptyCells;
  }
  const char separator = syntax_.separator;
  if (separator == kBlanks) {
    const bool is_comment = line_ == "#" || line_.starts_with("# ");
    return is_comment || trim(line_).empty() ? RowKind::kBlankLine : RowKind::kFilled;
  }
  if (!std::ranges::all_of(line_, [&](char c) { return c == separator || is_space(c); }))
    return RowKind::kFilled;
  return line_.find(separator) == Bytes::npos ? RowKind::kBlankLine : RowKind::kEmptyCells;
}

bool Records::next() {
  while (at_ < text_.size()) {
    kind_ = read_row();
    if (syntax_.rows.contains(kind_)) return true;
  }
  return false;
}

bool Records::has_tight_cell() const {
  if (is_quoted_) return is_quoted_tightly_;
  const auto is_tight = [&](char before, char c) {
    return before == syntax_.separator && c != before && !is_space(c);
  };
  return std::ranges::adjacent_find(line_, is_tight) != line_.end();
}

void Records::split_at_blanks() {
  for (Bytes rest = trim(line_); !rest.empty(); rest = trim(rest.substr(cells_.back().size())))
    cells_.emplace_back(rest.begin(), std::ranges::find_if(rest, is_space));
}

const std::vector<Bytes>& Records::cells() {
  if (cells_.empty() && syntax_.separator == kBlanks) split_at_blanks();
  if (!cells_.empty()) return cells_;
  for (size_t from = 0; from <= line_.size();) {
    const size_t to = std::min(line_.find(syntax_.separator, from), line_.size());
    const Bytes cell = line_.substr(from, to - from);
    cells_.push_back(syntax_.is_padded ? trim(cell) : cell);
    from = to + 1;
  }
  return cells_;
}

std::string Records::take_quoted_cell() {
  std::string cell;
  for (;;) {
    const size_t closing = text_.find('"', ++at_);
    if (closing == Bytes::npos) {
      refuse(Rule::kSyntax, {"", begin_}, "a quote in this row is never closed",
             "close it, or get the rest of the file if it was cut");
    }
    cell += text_.substr(at_, closing - at_);
    at_ = closing + 1;
    if (at_ == text_.size() || text_[at_] != '"') return cell;
    cell += '"';
  }
}

void Records::parse_quoted() {
  const auto skip_blanks = [&] {
    while (at_ < text_.size() && text_[at_] != syntax_.separator &&
           (text_[at_] == ' ' || text_[at_] == '\t'))
      ++at_;
  };
  const std::array stops = {syntax_.separator, '"', '\n', '\r'};
  unquoted_.clear();
  is_quoted_tightly_ = false;
  for (at_ = begin_;; ++at_) {
    const size_t from = at_;
    skip_blanks();
    const bool is_tight = from > begin_ && at_ == from;
    if (text_.substr(at_).starts_with('"')) {
      unquoted_.push_back(take_quoted_cell());
      skip_blanks();
    } else {
      at_ = std::min(text_.find_first_of(stops.data(), at_, stops.size()), text_.size());
      const Bytes cell = text_.substr(from, at_ - from);
      unquoted_.emplace_back(syntax_.is_padded ? trim(cell) : cell);
    }
    if (is_tight && at_ > from) is_quoted_tightly_ = true;
    if (at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '\r') break;
    if (text_[at_] == syntax_.separator) continue;
    refuse(Rule::kSyntax, {"", at_ <= begin_ + line_.size() ? at_ : begin_},
           "a quote in this row neither opens nor closes a cell",
           R"(put the whole cell in quotes, and double each quote within it: "5"" disk")");
  }
  end_line(at_);
  cells_.assign(unquoted_.begin(), unquoted_.end());
}

}  // namespace tenvert::csv
