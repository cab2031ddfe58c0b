#pragma once

#include <set>
#include <span>

#include "tensor/document.h"

namespace tenvert {

using PathSet = std::set<std::string, std::less<>>;

// The paths of the tensors that `pattern` picks: an exact path, of a tensor or of a list or struct
// around it, or else a glob.
PathSet match_paths(const Node& tree, const std::string& pattern);
// All that the patterns pick in any of `trees`. Throws Failure for a pattern that picks nothing.
PathSet select_paths(std::span<const Node> trees, std::span<const std::string> patterns);

// Only the tensors at `paths`. A single one stands alone, without the tree around it.
Contents keep_paths(Contents contents, const PathSet& paths);

}  // namespace tenvert
