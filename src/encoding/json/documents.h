#pragma once

#include <optional>

#include "encoding/json/tree.h"

namespace tenvert {

// Steps through the JSON values of one file, which may follow each other as JSON Lines or `data:`
// lines. After a syntax error in a file of lines, it goes on with the next line.
class JsonDocuments {
 public:
  struct Entry {
    size_t index;  // counts the ones that did not parse, too
    JsonValue value;
    size_t end;
  };

  explicit JsonDocuments(Bytes text);
  // A part of a file that is known to have a value on each line.
  static JsonDocuments of_lines(Bytes text, size_t begin, size_t end);

  std::optional<Entry> next(JsonTree& tree, Findings& findings);

  size_t position() const { return at_; }
  // Whether the file has more than one value, or `data:` lines. Known after the first entry.
  bool has_several() const;
  bool has_one_a_line() const { return one_a_line_ && !events_; }

 private:
  // Empty after a fault.
  std::optional<Entry> parse_one(JsonTree& tree, size_t index, Findings& findings);
  bool starts_value(size_t at) const;
  size_t end_of_line(size_t start);

  Bytes text_;
  size_t at_ = 0;
  size_t count_ = 0;
  bool events_;
  bool several_;
  bool one_a_line_;
  bool first_is_scalar_ = false;
  // Text after a value on its line. It is reported only if more is asked for, since binary data
  // may follow a document.
  std::optional<size_t> stray_text_;
  size_t line_end_ = 0;
};

// Whether the text opens like a stream of server-sent events.
bool starts_with_event(Bytes text);

}  // namespace tenvert
