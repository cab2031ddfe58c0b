#pragma once

#include <algorithm>

#include "ops/compare/recipe.h"

namespace tenvert {

// A field or a model's file that differs. Such a change alone does not make the inputs unequal.
struct MetadataChange {
  std::string name;
  std::optional<std::string> a;  // unset if that side lacks the field; both are unset for a file
  std::optional<std::string> b;
};

// All that `diff` finds.
struct Comparison {
  std::vector<Difference> tensors;
  std::vector<MetadataChange> metadata;
  std::vector<std::string> skipped;        // files that were not read as tensors
  std::vector<std::string> matched_picks;  // the --select options that matched
  // The next members are set only where tensors were paired by their values.
  std::optional<Recipe> recipe;
  std::optional<Difference> first_failure;  // in the order of a file that has one
  std::optional<Path> first_unpaired;       // if a tensor without a partner comes before that pair
  // Some of what differs is quantized, and was compared as it is stored.
  bool lacks_scales = false;

  // False if nothing was compared.
  bool is_equal() const {
    const auto is_same = [](const Difference& one) { return one.status == Status::kEqual; };
    return std::ranges::any_of(tensors, is_same) &&
           std::ranges::all_of(
               tensors, [&](const Difference& one) { return is_same(one) || one.is_excused; });
  }
};

}  // namespace tenvert
