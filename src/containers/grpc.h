// gRPC puts five bytes before each message: 1 if it is compressed and 0 if not, and its length,
// big-endian.
#pragma once

#include "base/sink.h"

namespace tenvert {

// No bare message starts with the byte 0 or 1, so that tells a frame, even a truncated one.
bool starts_with_frame(Bytes file);
// Takes one frame off the front of `file`, and returns its message. Refuses a damaged one.
SharedBytes take_frame(SharedBytes& file);
void write_frame(size_t size, const Emitter& message, const Sink& sink);

}  // namespace tenvert
