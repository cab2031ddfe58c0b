// A TFRecord file is records, one after another: an 8-byte length, its masked CRC-32C, the
// payload, and the payload's masked CRC-32C.
#pragma once

#include "base/sink.h"

namespace tenvert {

bool starts_with_record(Bytes file);
// Takes one record off the front of `file`, and returns its payload. Refuses a damaged one.
Bytes take_record(Bytes& file, bool verify);
void write_record(size_t size, const Emitter& payload, const Sink& sink);
inline void write_record(Bytes payload, const Sink& sink) {
  write_record(
      payload.size(), [&](const Sink& to) { to(payload); }, sink);
}

}  // namespace tenvert
