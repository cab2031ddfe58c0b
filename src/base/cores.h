#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace tenvert {

// The cores that this process may really use: its affinity, capped by its cgroup's quota.
size_t usable_cores();

// The tightest CPU quota, rounded up to whole cores, from `group` up to the `root` of its tree.
std::optional<size_t> cgroup_cores(const std::filesystem::path& root, std::filesystem::path group);

}  // namespace tenvert
