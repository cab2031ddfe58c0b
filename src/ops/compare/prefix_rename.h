#pragma once

#include <span>

#include "ops/compare/compare.h"

namespace tenvert {

struct PrefixRename {
  std::string rule;  // as --rename takes it
  size_t paired;     // more than now
};

// The change of one prefix in A's paths that pairs most of the unmatched tensors, if one does.
std::optional<PrefixRename> suggest_rename(std::span<const Difference> differences);

}  // namespace tenvert
