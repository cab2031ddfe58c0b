#include "pipeline/batch_limits.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace tenvert {

std::optional<ModelBatch> model_batch(const Expectation& expected, const Document& document) {
  const Signature* const signature = expected.for_document(document);
  if (signature == nullptr) return std::nullopt;
  if (signature->max_batch) {
    // A request of a sequence is one step.
    const bool is_step = signature->sequences != Signature::Sequences::kNone;
    return ModelBatch{is_step ? 1 : static_cast<size_t>(*signature->max_batch), false};
  }
  for (const TensorSpec& spec : signature->side(document.role)) {
    if (spec.optional || !spec.shape || spec.shape->empty()) continue;
    if (const int64_t size = size_or_any(spec.shape->front()); size > 0)
      return ModelBatch{static_cast<size_t>(size), true};
  }
  return std::nullopt;
}

size_t most_rows_within(size_t limit, size_t most, size_t guess,
                        const std::function<size_t(size_t rows)>& size_of) {
  constexpr size_t kMostGrowth = 8;
  constexpr int kTrustedEstimates = 4;
  size_t fits = 0;
  size_t too_many = most + 1;
  std::pair<double, double> last = {0, 0};  // rows, and their size
  for (int round = 1; too_many - fits > 1; ++round) {
    const size_t rows = std::clamp(guess, fits + 1, too_many - 1);
    const size_t size = size_of(rows);
    (size <= limit ? fits : too_many) = rows;
    // The line through the last two measures meets the limit near the answer, if rows are alike.
    const std::pair now = {static_cast<double>(rows), static_cast<double>(size)};
    const auto before = std::exchange(last, now);
    const double per_row =
        std::max((now.second - before.second) / (now.first - before.first), 1e-3);
    const double estimate = now.first + (static_cast<double>(limit) - now.second) / per_row;
    guess = static_cast<size_t>(std::clamp(estimate, 0.0, now.first * kMostGrowth));
    if (round >= kTrustedEstimates && round % 2 == 0)
      guess = std::min(fits + (too_many - fits) / 2, too_many > most ? 2 * fits : most);
  }
  return fits;
}

}  // namespace tenvert
