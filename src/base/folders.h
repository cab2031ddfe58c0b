#pragma once

#include <filesystem>
#include <functional>

namespace tenvert {

// Visits all that lies below `folder` and is not hidden. Follows links, but enters no folder twice.
void walk_folder(const std::filesystem::path& folder,
                 const std::function<void(const std::filesystem::directory_entry&)>& visit);

}  // namespace tenvert
