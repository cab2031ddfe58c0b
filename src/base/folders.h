#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tenvert {

// Both follow links, and are false for a path that cannot be reached.
bool is_folder(const std::filesystem::path& path);
bool path_exists(const std::filesystem::path& path);

// Visits all that lies below `folder` and is not hidden. Follows links, but none of them twice.
void walk_folder(const std::filesystem::path& folder,
                 const std::function<void(const std::filesystem::directory_entry&)>& visit);

// The paths that match a shell's pattern, in which ** stands for any folders. `folder` is where a
// relative pattern starts.
std::vector<std::string> expand_glob(const std::string& folder, const std::string& pattern);

// The same for every name of one file. Empty if there is no such file.
std::optional<uint64_t> inode_of(const std::filesystem::path& path);

}  // namespace tenvert
