#pragma once

#include <span>

#include "ops/compare.h"
#include "report/verdict.h"

namespace tenvert {

bool all_equal(std::span<const Difference> differences);

std::span<const std::string_view> difference_sort_keys();
// The worst first. A difference that no number states is worse than any that one does.
void sort_differences(std::vector<Difference>& differences, std::string_view key);

// `files` are A and B. At most `limit` tensors are listed, and the verdict is on all.
std::string render_differences(std::span<const Verdict, 2> files,
                               std::span<const Difference> differences, size_t limit,
                               const Style& style);
std::string render_differences_json(std::span<const Verdict, 2> files,
                                    std::span<const Difference> differences, size_t limit);

}  // namespace tenvert
