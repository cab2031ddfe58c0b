#pragma once

#include <span>

#include "ops/compare/comparison.h"
#include "report/file_result.h"

namespace tenvert {

// One value, in a form that shows how it differs from the other tensor's.
std::string shown_value(const Tensor& tensor, const Tensor& other, size_t position);

// `files` are A and B. At most `limit` tensors are listed, and the last line counts all. `as_table`
// gives every tensor a row. Otherwise a table appears only if many tensors differ.
std::string render_differences(std::span<const FileResult, 2> files, const Comparison& comparison,
                               size_t limit, bool as_table, const Style& style);
std::string render_differences_json(std::span<const FileResult, 2> files,
                                    const Comparison& comparison, size_t limit);

}  // namespace tenvert
