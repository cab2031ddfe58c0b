#pragma once

#include <chrono>
#include <functional>

#include "base/sink.h"

namespace tenvert {

struct ChildLimits {
  // The processor time that may pass between two pieces of output, which may be empty.
  std::chrono::seconds patience;
  size_t memory;  // beyond what this process has
};

// Runs code that may crash or hang in a copy of this process, which can open no file or socket.
// What it writes goes to `sink`, and merely ends early if it fails, so it should mark its end.
// Other threads may be running, so `work` must take no lock of ours. Throws UsageError.
void run_in_child(const Emitter& work, const ChildLimits& limits, const Sink& sink);

}  // namespace tenvert
