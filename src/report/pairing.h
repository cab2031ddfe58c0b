// What `diff --pair-by values` adds to the report.
#pragma once

#include <span>

#include "ops/compare/comparison.h"
#include "report/style.h"

namespace tenvert {

// The options, as they are typed.
std::string worded_all(std::span<const Option> options);

// A row for each of these pairs. No name is shortened, since the mapping is the result.
std::string render_mapping(std::span<const Difference* const> pairs, const Style& style);
// The first pair that fails, advice for ambiguous tensors, and how to turn A into B.
std::string render_pairing_advice(const Comparison& comparison, std::string_view file_a,
                                  const Style& style);

}  // namespace tenvert
