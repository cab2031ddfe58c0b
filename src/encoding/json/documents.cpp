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

class DocumentParser {
 public:
  DocumentParser(JsonTree& tree, size_t end, Findings& findings)
      : tree_(tree), text_(tree.text().substr(0, end)), findings_(findings) {}

  JsonDocuments parse(size_t at, bool (*has_payload)(const JsonValue&)) {
    const bool events = starts_with_event(text_.substr(at));
    result_.lines = one_a_line_ = events;
    for (size_t index = 0; (at = text_.find_first_not_of(kSpace, at)) != Bytes::npos;) {
      if (events && is_event_framing(text_.substr(at, line_end(text_, at) - at))) {
        at = line_end(text_, at);
        continue;
      }
      if (events && text_.substr(at).starts_with(kDataPrefix)) at += kDataPrefix.size();
      // Files that were joined with cat keep their byte order marks.
      if (const size_t mark = bom_length(text_.substr(at)); mark > 0) {
        at += mark;
        after_mark_ = at;
        continue;
      }
      if (!parse_one(at, index++)) break;
      if (index == 1 && has_payload != nullptr && !result_.entries.empty() &&
          has_payload(result_.entries[0].value)) {
        break;
      }
    }
    return std::move(result_);
  }

 private:
  // Moves `at` past the value, and returns whether more can be read.
  bool parse_one(size_t& at, size_t index) {
    const size_t start = at;
    // Found only when needed, since a file is often one very long line.
    const auto end_of_line = [&] {
      return start < line_end_ ? line_end_ : line_end_ = line_end(text_, start);
    };
    if (index > 0 && !result_.lines && !starts_value(start)) {
      findings_.add(explain_syntax(text_, start, Expected::kEnd));
      return false;
    }
    result_.lines = result_.lines || index > 0;
    try {
      const auto [value, end] = tree_.parse(start, one_a_line_ ? end_of_line() : text_.size());
      result_.entries.push_back({index, value});
      result_.end = at = end;
      if (text_.find_first_not_of(kSpace, end) == Bytes::npos) return false;
      if (index == 0 && end <= end_of_line()) one_a_line_ = true;
      // Two values in a line are documents only if the first is closed, as in {...}{...}.
      const size_t next = text_.find_first_not_of(" \r\t", at);
      if (next < end_of_line() && text_[next] != '{' && (index > 0 || !value.is_object())) {
        at = next;
        throw Refusal(explain_syntax(text_, next, Expected::kEnd));
      }
      return true;
    } catch (const Refusal& refusal) {
      if (index == 0 && !one_a_line_ && next_line_is_document(tree_, text_, start)) {
        result_.lines = one_a_line_ = true;
        return parse_one(at, index);
      }
      findings_.add(refusal.finding);
      at = end_of_line();
      return result_.lines && one_a_line_;
    }
  }

  bool starts_value(size_t at) const {
    const char c = text_[at];
    return c == '{' || ((text_[at - 1] == '\n' || at == after_mark_) &&
                        (c == '[' || c == '"' || c == '-' || is_digit(c) ||
                         result_.entries[0].value.is_scalar()));
  }

  JsonTree& tree_;
  const Bytes text_;
  Findings& findings_;
  JsonDocuments result_;
  bool one_a_line_ = false;
  size_t line_end_ = 0;
  size_t after_mark_ = 0;
};

}  // namespace

JsonDocuments parse_documents(JsonTree& tree, size_t begin, size_t end, Findings& findings,
                              bool (*has_payload)(const JsonValue&)) {
  return DocumentParser(tree, end, findings).parse(begin, has_payload);
}

bool starts_with_event(Bytes text) {
  const Bytes start = text.substr(std::min(text.find_first_not_of(kSpace), text.size()), 4096);
  const bool has_data = start.starts_with(kDataPrefix) || start.find("\ndata:") != Bytes::npos;
  return has_data && (start.starts_with(kDataPrefix) || is_event_framing(start));
}

}  // namespace tenvert
