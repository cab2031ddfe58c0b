#include "encoding/json/documents.h"

#include <algorithm>

#include "base/text.h"
#include "encoding/json/syntax.h"

namespace tenvert {
namespace {

constexpr std::string_view kDataPrefix = "data:";
constexpr std::string_view kSpace = " \n\r\t";

size_t line_end(Bytes text, size_t at) { return std::min(text.find('\n', at), text.size()); }

// Lines of an event stream that carry no document.
bool is_event_framing(Bytes line) {
  return line.starts_with(':') || line.starts_with("event:") || line.starts_with("id:") ||
         line.starts_with("retry:") ||
         (line.starts_with(kDataPrefix) && trim(line.substr(kDataPrefix.size())) == "[DONE]");
}

// After a fault in the first value: whether the next line is a whole value of the same kind.
bool next_line_is_document(JsonTree& tree, Bytes text, size_t first) {
  const size_t second = text.find_first_not_of("\r\n", line_end(text, first));
  if (second == Bytes::npos || text[second] != text[first]) return false;
  const size_t end = line_end(text, second);
  // An array of rows, a row to a line, ends with its bracket alone.
  if (trim(text.substr(text.rfind('\n', text.find_last_not_of(kSpace)) + 1)).size() == 1)
    return false;
  JsonTree trial(tree.text());
  size_t stop = second;
  Findings().attempt([&] { stop = trial.parse(second, end).end; });
  return stop != second && trim(text.substr(stop, end - stop)).empty();
}

}  // namespace

JsonDocuments::JsonDocuments(Bytes text)
    : text_(text),
      events_(starts_with_event(text.substr(bom_length(text)))),
      several_(events_),
      one_a_line_(events_) {}

JsonDocuments JsonDocuments::of_lines(Bytes text, size_t begin, size_t end) {
  JsonDocuments lines(Bytes{});
  lines.text_ = text.substr(0, end);
  lines.at_ = begin;
  lines.several_ = lines.one_a_line_ = true;
  return lines;
}

std::optional<JsonDocuments::Entry> JsonDocuments::next(JsonTree& tree, Findings& findings) {
  if (const auto stray = std::exchange(stray_text_, std::nullopt)) {
    findings.add(explain_syntax(text_, *stray, Expected::kEnd));
    at_ = several_ && one_a_line_ ? end_of_line(*stray) : text_.size();
  }
  while ((at_ = std::min(text_.find_first_not_of(kSpace, at_), text_.size())) < text_.size()) {
    if (events_ && is_event_framing(text_.substr(at_, end_of_line(at_) - at_))) {
      at_ = end_of_line(at_);
      continue;
    }
    if (events_ && text_.substr(at_).starts_with(kDataPrefix)) at_ += kDataPrefix.size();
    // Files that were joined with cat keep their byte order marks.
    if (const size_t mark = bom_length(text_.substr(at_)); mark > 0) {
      at_ += mark;
    } else if (count_ > 0 && !several_ && !starts_value(at_)) {
      findings.add(explain_syntax(text_, at_, Expected::kEnd));
      at_ = text_.size();
    } else if (auto entry = parse_one(tree, count_++, findings)) {
      return entry;
    }
  }
  return std::nullopt;
}

bool JsonDocuments::has_several() const {
  if (several_ || stray_text_) return several_;
  size_t at = text_.find_first_not_of(kSpace, at_);
  if (at != Bytes::npos) at = text_.find_first_not_of(kSpace, at + bom_length(text_.substr(at)));
  return at != Bytes::npos && starts_value(at);
}

std::optional<JsonDocuments::Entry> JsonDocuments::parse_one(JsonTree& tree, size_t index,
                                                             Findings& findings) {
  const size_t start = at_;
  several_ = several_ || index > 0;
  try {
    const auto [value, end] = tree.parse(start, one_a_line_ ? end_of_line(start) : text_.size());
    at_ = end;
    if (index == 0) first_is_scalar_ = value.is_scalar();
    if (text_.find_first_not_of(kSpace, end) != Bytes::npos) {
      if (index == 0 && end <= end_of_line(start)) one_a_line_ = true;
      // Two values in a line are documents only if the first is closed, as in {...}{...}.
      const size_t next = text_.find_first_not_of(" \r\t", end);
      if (next < end_of_line(start) && text_[next] != '{' && (several_ || !value.is_object())) {
        stray_text_ = next;
      }
    }
    return Entry{index, value, end};
  } catch (const DataError& data_error) {
    if (index == 0 && !one_a_line_ && next_line_is_document(tree, text_, start)) {
      several_ = one_a_line_ = true;
      return parse_one(tree, index, findings);
    }
    findings.add(data_error.finding);
    at_ = several_ && one_a_line_ ? end_of_line(start) : text_.size();
    return std::nullopt;
  }
}

bool JsonDocuments::starts_value(size_t at) const {
  const char c = text_[at];
  const bool starts_line =
      text_[at - 1] == '\n' || (at >= 3 && bom_length(text_.substr(at - 3)) > 0);
  return c == '{' ||
         (starts_line && (c == '[' || c == '"' || c == '-' || is_digit(c) || first_is_scalar_));
}

// Searches only when needed, and once, since a file is often one very long line.
size_t JsonDocuments::end_of_line(size_t start) {
  return start < line_end_ ? line_end_ : line_end_ = line_end(text_, start);
}

bool starts_with_event(Bytes text) {
  const Bytes start = text.substr(std::min(text.find_first_not_of(kSpace), text.size()), 4096);
  const bool has_data = start.starts_with(kDataPrefix) || start.find("\ndata:") != Bytes::npos;
  return has_data && (start.starts_with(kDataPrefix) || is_event_framing(start));
}

}  // namespace tenvert
