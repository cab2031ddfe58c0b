#pragma once

#include <exception>
#include <string>

#include "base/sink.h"

namespace tenvert {

// The reader went away, as `head` does. This is not an error.
class ClosedPipe : public std::exception {};

// Throws UsageError, naming `name`, or ClosedPipe.
void write_all(int fd, Bytes bytes, std::string_view name);

// Writes a temporary file beside `path` and renames it, so a failure leaves the old file whole and
// no new one. A link is followed, and the old permissions are kept. Devices, pipes and "-"
// (standard output) are written directly.
void write_output(const std::string& path, const Emitter& emit);

}  // namespace tenvert
