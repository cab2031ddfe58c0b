#pragma once

#include <deque>
#include <memory_resource>
#include <vector>

#include "encoding/json/value.h"
#include "findings/finding.h"

namespace tenvert {

// Parses values out of one file's text, and owns them.
//
// nlohmann's SAX parser owns the structure, escapes and UTF-8. It is fed an abridged text, in
// which each run is [], each number 0 and each plain string "", and the real spans are put back.
class JsonTree {
 public:
  explicit JsonTree(Bytes text, size_t cut_spacing = kCutSpacing)
      : text_(text), cut_spacing_(cut_spacing) {}

  struct Parsed {
    JsonValue value;
    size_t end;
  };
  // The one value that starts at `begin`. Refuses with `syntax` or `limit`.
  Parsed parse(size_t begin, size_t end) { return parse(begin, end, true); }
  // A run as ordinary arrays; any other value as it is.
  JsonValue expand(const JsonValue& value);
  // Reports syntax errors in the runs that nothing has read.
  void check_unread_runs(Findings& findings);

  Bytes text() const { return text_; }

 private:
  class Cursor;
  class Builder;

  Parsed parse(size_t begin, size_t end, bool find_runs);

  Bytes text_;
  size_t cut_spacing_;
  std::pmr::monotonic_buffer_resource arena_;
  std::deque<NumberRun> runs_;
  std::vector<JsonValue> open_values_;
};

}  // namespace tenvert
