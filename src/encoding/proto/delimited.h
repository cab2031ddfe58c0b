// A delimited stream has each message's length before the message, as a varint. Java's
// writeDelimitedTo and C++'s SerializeDelimitedToOstream write such streams.
#pragma once

#include "base/sink.h"

namespace tenvert {

// Takes one message off the front of `stream`. Refuses a cut one.
Bytes take_delimited(Bytes& stream);
void write_delimited(size_t size, const Emitter& message, const Sink& sink);

}  // namespace tenvert
