#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/parallel.h"
#include "fuzz/targets.h"

namespace {

const tenvert::fuzz::Target* chosen_target = nullptr;

}  // namespace

// One program serves all targets. Without a valid TENVERT_FUZZ_TARGET, it lists them.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const name = std::getenv("TENVERT_FUZZ_TARGET");
  for (const auto& target : tenvert::fuzz::all_targets()) {
    if (name != nullptr && target.name == name) chosen_target = &target;
  }
  tenvert::set_thread_count(1);
  if (chosen_target != nullptr) return 0;
  for (const auto& target : tenvert::fuzz::all_targets()) fmt::print("{}\n", target.name);
  std::exit(name == nullptr ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen_target->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
