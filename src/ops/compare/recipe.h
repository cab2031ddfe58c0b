#pragma once

#include <span>

#include "ops/compare/compare.h"

namespace tenvert {

// The options of `convert` that give A the names and the layouts of B.
struct Recipe {
  std::vector<Option> renames;
  std::vector<Option> edits;  // each is limited to the tensors that need it, by their new names
};

Recipe recipe_for(std::span<const Difference> differences);
// The edits for one tensor.
std::vector<Option> undoing_edits(const Difference& difference);

}  // namespace tenvert
