#pragma once

#include "ops/edit/cast.h"

namespace tenvert {

// One --subtract or --divide.
struct Step {
  enum class Operation { kSubtract, kDivide };

  // Throws UsageError.
  static Step parse(Operation operation, std::string_view text);
  std::string_view option() const {
    return operation == Operation::kSubtract ? "--subtract" : "--divide";
  }

  Operation operation;
  std::vector<double> numbers;  // one, or one for each item of the last axis
};

// Computes the steps in float64, and rounds once: to `target`, or else to the tensor's own float if
// that has 16 bits or more, or else to float32. Refuses an overflow, and an integer that would be
// rounded. Throws UsageError if the numbers do not suit the last axis.
Tensor computed(const Tensor& tensor, const std::vector<Step>& steps, std::optional<DType> target,
                Rounding rounding, const Place& place);

// As transposed(). Stored values transpose faster than computed ones, so the result of computed()
// is made again from the transpose of its operand.
Tensor transposed_at_source(const Tensor& tensor, std::span<const size_t> order);

}  // namespace tenvert
