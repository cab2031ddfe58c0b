#pragma once

#include <functional>
#include <optional>
#include <string>

#include "findings/finding.h"
#include "ops/compare/compare.h"

namespace tenvert {

// The place in A of the tensor at hand, or of its element at a position.
using DifferencePlace = std::function<Place(std::optional<size_t>)>;

// A difference as findings about A, for the reports of `validate`. `reference` is B's file.
void report_difference(const Difference& difference, const Tolerance& tolerance,
                       const std::string& reference, const DifferencePlace& place_of,
                       Findings& findings);

// Warns of each pair that passes by --min-cosine alone, although its tensors differ in scale.
void warn_of_other_norms(std::span<const Difference> differences, Findings& findings);

}  // namespace tenvert
