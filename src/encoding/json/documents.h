#pragma once

#include <vector>

#include "encoding/json/tree.h"

namespace tenvert {

// The JSON values of one file, which may follow each other as JSON Lines or `data:` lines.
struct JsonDocuments {
  struct Entry {
    size_t index;  // counts the ones that did not parse, too
    JsonValue value;
  };
  std::vector<Entry> entries;
  // There were several values, or `data:` lines.
  bool lines = false;
  // The end of the last value that was read.
  size_t end = 0;
};

// Reads the values between `begin` and `end`. After a syntax error in a file of lines, it goes on
// with the next line. It stops early after a first value for which `has_payload` holds, since
// binary data follows that one.
JsonDocuments parse_documents(JsonTree& tree, size_t begin, size_t end, Findings& findings,
                              bool (*has_payload)(const JsonValue&) = nullptr);

// Whether the text opens like a stream of server-sent events.
bool starts_with_event(Bytes text);

}  // namespace tenvert
