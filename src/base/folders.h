#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tenvert {

// The tests of paths follow links and see into a Mount. They are false for an unreachable path.
bool is_folder(const std::filesystem::path& path);
bool is_file(const std::filesystem::path& path);
bool path_exists(const std::filesystem::path& path);

// The names of the files and folders in a folder, sorted; none if it cannot be read.
std::vector<std::string> list_folder(const std::filesystem::path& folder);
// The relative paths of all files below a folder, except hidden files, in no order. Links are
// followed, but no link twice. Throws UsageError.
std::vector<std::string> files_below(const std::filesystem::path& folder);

// The paths that match a shell's pattern, in which ** stands for any folders. `folder` is where a
// relative pattern starts.
std::vector<std::string> expand_glob(const std::string& folder, const std::string& pattern);

// A number that all names of one file share. Empty if there is no such file.
std::optional<uint64_t> inode_of(const std::filesystem::path& path);

}  // namespace tenvert
