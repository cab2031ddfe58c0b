#pragma once

#include <filesystem>
#include <functional>

namespace tenvert {

// Both follow links, and are false for a path that cannot be reached.
bool is_folder(const std::filesystem::path& path);
bool path_exists(const std::filesystem::path& path);

// Visits all that lies below `folder` and is not hidden. Follows links, but enters no folder twice.
void walk_folder(const std::filesystem::path& folder,
                 const std::function<void(const std::filesystem::directory_entry&)>& visit);

}  // namespace tenvert
