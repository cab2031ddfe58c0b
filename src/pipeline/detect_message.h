#pragma once

#include "pipeline/message_source.h"

namespace tenvert {

// Detects the schema of a binary or text proto, by reading the message. Neither encoding names its
// schema, and one schema's bytes often parse as another's. So schemas are ranked by structure, and
// by validity only last: a broken tensor of one schema must not pass as a sound one of another. If
// the message fits no schema, or several with different data, the result has no schema, and one
// finding says why.
MessageReading detect_message(Encoding encoding, const SharedBytes& bytes,
                              const ReadContext& context);

// Whether the bytes are just what some schema's own writers would make.
bool is_canonical_message(Bytes bytes);

// Whether the bytes start with canonical messages, each behind its length, and are not one message
// themselves. The bytes may be truncated. If `stated` is not null, no other schema counts.
bool is_delimited_stream(Bytes bytes, const Schema* stated);

}  // namespace tenvert
