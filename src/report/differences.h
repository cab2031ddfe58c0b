#pragma once

#include <span>

#include "ops/compare.h"
#include "report/verdict.h"

namespace tenvert {

bool all_equal(std::span<const Difference> differences);

// `files` are A and B.
std::string render_differences(std::span<const Verdict, 2> files,
                               std::span<const Difference> differences, const Style& style);
std::string render_differences_json(std::span<const Verdict, 2> files,
                                    std::span<const Difference> differences);

}  // namespace tenvert
