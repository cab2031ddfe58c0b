#pragma once

#include <span>

#include "ops/compare/compare.h"

namespace tenvert {

// The options of `convert` that give A the names and the layouts of B.
struct Recipe {
  // The user's own options that say how to read and rename A, and the --exclude options for what
  // B has no place for.
  std::vector<Option> preparation;
  std::vector<Option> renames;
  std::vector<Option> edits;  // each is limited to the tensors that need it, by their new names
};

// The tensors of A that were `left_out` of the comparison stay as they are.
Recipe recipe_for(std::span<const Difference> differences, std::span<const Path> left_out);
// The edits for one tensor.
std::vector<Option> undoing_edits(const Difference& difference);

}  // namespace tenvert
