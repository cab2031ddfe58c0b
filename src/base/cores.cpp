#include "base/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>

namespace tenvert {
namespace {

std::optional<size_t> quota_of(const std::filesystem::path& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<size_t>((quota + period - 1) / period);
}

size_t affinity_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return static_cast<size_t>(CPU_COUNT(&allowed));
  }
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace

std::optional<size_t> cgroup_cores(const std::filesystem::path& root, std::filesystem::path group) {
  std::optional<size_t> tightest;
  for (group = group.relative_path();; group = group.parent_path()) {
    if (const auto quota = quota_of(root / group)) {
      tightest = std::min(*quota, tightest.value_or(*quota));
    }
    if (group.empty()) return tightest;
  }
}

size_t usable_cores() {
  size_t cores = affinity_cores();
  std::ifstream groups("/proc/self/cgroup");
  // A line is "ID:CONTROLLERS:PATH". Version 2 names no controllers.
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty() || controllers == "cpu" || controllers == "cpu,cpuacct") {
      cores = std::min(cores, cgroup_cores("/sys/fs/cgroup/" + controllers, group).value_or(cores));
    }
  }
  return cores;
}

}  // namespace tenvert
