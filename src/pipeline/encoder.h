#pragma once

#include "encoding/proto/draft.h"
#include "pipeline/writer.h"

namespace tenvert {

// One document on its way to one schema and encoding. Each method makes its checks, refuses what
// the format cannot hold, and may be called only once.
class Encoder {
 public:
  Encoder(Entry entry, const Target& target, Format format, Findings& findings);

  Emitter file();
  // Binary or text, by the encoding.
  Emitter message();
  // Binary messages: one for each row, where the schema's messages are rows, or else one in all.
  RowEncoder messages();
  // The same for JSON.
  std::vector<JsonBody> json();
  Emitter row_lines();
  Emitter json_with_payload();

 private:
  Document adapted(const Capacity& capacity);
  // Whether the document is rows, and the schema has a message for each.
  bool splits_into_messages() const;
  Emitter binary();
  Draft draft();
  Draft transcoded();
  Draft parsed(Bytes message) const;

  Entry entry_;
  Adaptation how_;
  const WriteContext context_;
  const Schema& schema_;
  Findings& findings_;
};

}  // namespace tenvert
