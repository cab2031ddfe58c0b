#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/options.h"

namespace tenvert {

// The files under `folder` whose names say that they can be read with these options, sorted. Hidden
// files and folders, and models, are passed over.
std::vector<std::string> search_folder(const std::string& folder, const ReadOptions& options);

}  // namespace tenvert
