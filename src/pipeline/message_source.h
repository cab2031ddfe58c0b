#pragma once

#include <optional>

#include "encoding/proto/decoded.h"
#include "formats/schema.h"
#include "pipeline/source.h"

namespace tenvert {

// A file that is one binary or text proto.
void open_message(Encoding encoding, const ReadContext& context, Source& source);

// A message as one schema reads it.
struct MessageReading {
  const Schema* schema = nullptr;
  Findings findings;
  std::optional<Entry> entry;  // empty after a fault that ends the reading
};

// Does all but the decoding that a WireCodec leaves for later. The findings go into the result.
MessageReading start_reading(const Schema& schema, Encoding encoding, const SharedBytes& bytes,
                             const ReadContext& context);
// Completes start_reading(). Nothing in a binary message shows its schema, so if the schema was
// detected, each finding names the schema.
std::optional<Entry> finish_reading(MessageReading reading, const ReadContext& context,
                                    Access access, bool names_schema);

Entry read_decoded(const Schema& schema, Decoded decoded, const ReadContext& context);

}  // namespace tenvert
