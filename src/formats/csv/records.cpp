#include "formats/csv/records.h"

#include <algorithm>
#include <array>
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
    while (at_ < text_.size() && text_[at_] != separator_ &&
           (text_[at_] == ' ' || text_[at_] == '\t'))
      ++at_;
  };
  const std::array stops = {separator_, '"', '\n', '\r'};
  unquoted_.clear();
  for (at_ = begin_;; ++at_) {
    skip_blanks();
    if (text_.substr(at_).starts_with('"')) {
      unquoted_.push_back(take_quoted_cell());
      skip_blanks();
    } else {
      const size_t from = std::exchange(
          at_, std::min(text_.find_first_of(stops.data(), at_, stops.size()), text_.size()));
      unquoted_.emplace_back(trim(text_.substr(from, at_ - from)));
    }
    if (at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '\r') break;
    if (text_[at_] == separator_) continue;
    refuse(Rule::kSyntax, {"", at_ <= begin_ + line_.size() ? at_ : begin_},
           "a quote in this row neither opens nor closes a cell",
           R"(put the whole cell in quotes, and double each quote within it: "5"" disk")");
  }
  at_ = std::min(at_ + 1, text_.size());
  cells_.assign(unquoted_.begin(), unquoted_.end());
}

}  // namespace tenvert::csv
