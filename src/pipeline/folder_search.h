#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/options.h"

namespace tenvert {
struct FoundFiles {
  std::vector<std::string> paths;  // sorted
  size_t passed_over = 0;
};

// The files under `folder` whose names say that they can be read with these options, or match one
// of the `included` globs. Models are passed over, and hidden files are not even counted.
FoundFiles search_folder(const std::string& folder, const ReadOptions& options,
                         std::span<const std::string> included);

// The paths that match a shell's pattern, in which ** stands for any folders. `folder` is where a
// relative pattern starts.
std::vector<std::string> expand_glob(const std::string& folder, const std::string& pattern);

}  // namespace tenvert
