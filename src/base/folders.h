#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tenvert {

// These follow links and see into a Mount. Each is false for a path that cannot be reached.
bool is_folder(const std::filesystem::path& path);
bool is_file(const std::filesystem::path& path);
bool path_exists(const std::filesystem::path& path);

// The names of the files and folders in a folder, sorted; none if it cannot be read.
std::vector<std::string> list_folder(const std::filesystem::path& folder);
// The relative paths of all files below a folder, but for hidden ones, in no order. It follows
// links, but none of them twice. Throws UsageError.
std::vector<std::string> files_below(const std::filesystem::path& folder);

// The paths that match a shell's pattern, in which ** stands for any folders. `folder` is where a
// relative pattern starts.
std::vector<std::string> expand_glob(const std::string& folder, const std::string& pattern);

// The same for every name of one file. Empty if there is no such file.
std::optional<uint64_t> inode_of(const std::filesystem::path& path);

}  // namespace tenvert
