#pragma once

#include <span>
#include <string>

#include "base/hint.h"

namespace tenvert {

// Matches a glob against a file's path. The glob may match the whole path or any end that follows a
// slash, and may name a folder on the way. ** stands for any folders, or for none.
bool matches_file(const std::string& glob, const std::string& path);
bool matches_file(std::span<const std::string> globs, const std::string& path);

// A few --exclude options that match the `unwanted` files, and none of the `wanted` ones.
Hint excludes_for(std::span<const std::string> unwanted, std::span<const std::string> wanted);

}  // namespace tenvert
