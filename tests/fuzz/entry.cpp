// One program serves all targets, and TENVERT_FUZZ_TARGET names one. Without it, the program
// writes each target's seeds into a folder of that name, within the one that it is given.

#include <fmt/format.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "base/parallel.h"
#include "fuzz/targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

using tenvert::fuzz::all_targets;
using tenvert::fuzz::Case;
using tenvert::fuzz::Target;

const Target* chosen_target = nullptr;

void write_seeds(const std::filesystem::path& folder) {
  const auto samples = tenvert::fuzz::all_samples(TESTDATA);
  for (const Target& target : all_targets()) {
    std::filesystem::create_directories(folder / target.name);
    for (const std::string& seed : seeds_of(target, samples))
      std::ofstream(folder / target.name / fmt::to_string(std::hash<std::string>()(seed))) << seed;
  }
}

// libFuzzer's own limit is on the clock, and so takes a busy machine for a hang.
void limit_processor_time(time_t seconds) {
  const itimerval limit = {.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &limit, nullptr);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc,
                                    char*** argv) {  // NOLINT(readability-non-const-parameter)
  tenvert::set_thread_count(1);
  std::signal(SIGPROF, [](int) { std::abort(); });
  const char* const name = std::getenv("TENVERT_FUZZ_TARGET");
  if (name == nullptr && *argc == 2) {
    write_seeds((*argv)[1]);
    std::exit(0);
  }
  const auto found = std::ranges::find(all_targets(), name != nullptr ? name : "", &Target::name);
  if (found == all_targets().end()) {
    fmt::print(stderr, "TENVERT_FUZZ_TARGET names no target\n");
    std::exit(2);
  }
  chosen_target = &*found;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  limit_processor_time(10);
  chosen_target->takes({reinterpret_cast<const char*>(data), size});
  limit_processor_time(0);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  const auto pick = [&](size_t count) { return random() % count; };
  if (size < Case::kHeaderSize) return LLVMFuzzerMutate(data, size, max_size);
  if (pick(8) == 0) {
    data[pick(Case::kHeaderSize)] = static_cast<uint8_t>(pick(4) == 0 ? 0 : pick(256));
    return size;
  }
  const auto change = [&](std::string part) {
    const size_t used = part.size();
    part.resize(used + std::min<size_t>(used, 256) + 32);
    part.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(part.data()), used, part.size()));
    return part;
  };
  char* const body = reinterpret_cast<char*>(data) + Case::kHeaderSize;
  const std::string mutated =
      tenvert::fuzz::Mutator{change, pick}.mutate({body, size - Case::kHeaderSize});
  return Case::kHeaderSize + mutated.copy(body, std::max(size, max_size) - Case::kHeaderSize);
}
