#pragma once

#include "document/node.h"
#include "ops/edit/cast.h"

namespace tenvert {
// --stack or --concat.
struct Join {
  enum class Along { kNewAxis, kOwnAxis };

  Along along;
  int64_t axis;

  // As NumPy does, with dtypes promoted. Refuses shapes that do not agree, and a value that its
  // promotion would change. Throws UsageError for a wrong axis.
  Tensor apply(const std::vector<Leaf>& parts, Rounding rounding) const;
};

}  // namespace tenvert
