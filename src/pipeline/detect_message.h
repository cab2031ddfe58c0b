#pragma once

#include "pipeline/message_source.h"

namespace tenvert {

// Tells the schema of a binary or text proto, which takes reading it. Neither names its schema, and
// one schema's bytes often parse as another's. So schemas are ranked by structure, and by validity
// only last: a broken tensor of one schema must not pass as a sound one of another.
// If the message fits none, or several with different data, the reading has no schema, and its one
// finding says why.
MessageReading detect_message(Encoding encoding, const SharedBytes& bytes,
                              const ReadContext& context);

// Whether the bytes are just what some schema's own writers would make.
bool is_canonical_message(Bytes bytes);

// Whether the bytes start with such messages, each behind its length, and are not one themselves.
// They may be cut. Only `stated` counts as a schema, unless it is null.
bool is_delimited_stream(Bytes bytes, const Schema* stated);

}  // namespace tenvert
