// How many rows one request may have.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "document/signature.h"

namespace tenvert {

// What a model says of the first axis of its tensors.
struct ModelBatch {
  size_t rows;
  bool is_fixed;  // the size is exact, and not only a maximum
};
std::optional<ModelBatch> model_batch(const Expectation& expected, const Document& document);

// The most rows, up to `most`, whose size is within `limit`; 0 if one row is too large. The search
// starts from `guess`, and measures only a few counts, none far above both `guess` and the answer.
size_t most_rows_within(size_t limit, size_t most, size_t guess,
                        const std::function<size_t(size_t rows)>& size_of);

}  // namespace tenvert
