#pragma once

#include "base/hint.h"
#include "ops/compare/closeness.h"

namespace tenvert {

// A simple change of A that makes it equal to B.
struct Cause {
  enum class Change { kTransposed, kReversed, kScaled, kPermutedRows, kReshaped, kShifted };

  Change change;
  std::optional<Option> undo;      // the edit of `convert` that makes the change
  std::optional<Tensor> arranged;  // A after a transpose or a reshape
};

// Explains tensors that differ, and whose values can be compared. `measured` is empty if their
// shapes differ. A returned cause has been checked on all values.
std::optional<Cause> find_cause(const Tensor& a, const Tensor& b, const Closeness& measured,
                                const Tolerance& tolerance);

}  // namespace tenvert
