#pragma once

#include "encoding/proto/draft.h"
#include "pipeline/list_writer.h"

namespace tenvert {

// One document on its way to one schema and encoding. Each method makes its checks, refuses what
// the format cannot hold, and may be called only once.
class DocumentEncoder {
 public:
  DocumentEncoder(Entry entry, const Target& target, Format format, Findings& findings);

  Emitter file();
  // Binary or text, by the encoding.
  Emitter message();
  // Whether the document is rows, and the schema has a message for each.
  bool splits_into_messages() const;
  // The binary message of each row, if splits_into_messages().
  RowEncoder row_messages();
  // The one binary message, unless splits_into_messages().
  Rope binary();
  // One body for each message.
  std::vector<JsonBody> json();
  JsonBody steps();
  Emitter row_lines();
  Emitter json_with_payload();

 private:
  Document adapted(const Capabilities& capabilities);
  Emitter text();
  Draft draft();
  Draft transcoded();

  Entry entry_;
  Adaptation how_;
  const WriteContext context_;
  const Schema& schema_;
  Findings& findings_;
};

}  // namespace tenvert
