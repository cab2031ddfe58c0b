#pragma once

#include <chrono>
#include <functional>

#include "base/sink.h"

namespace tenvert {

struct ChildLimits {
  // The processor time that may pass between two pieces of output, which may be empty.
  std::chrono::seconds patience;
  size_t memory;  // in bytes, beyond what this process already has
};

// Runs code that may crash or hang in a copy of this process, which can open no file or socket. The
// output of `work` goes to `sink` and merely ends early on a failure, so `work` should mark the end
// of its output. Other threads may be running, so `work` must take none of the program's locks.
// Throws UsageError.
void run_in_child(const Emitter& work, const ChildLimits& limits, const Sink& sink);

}  // namespace tenvert
