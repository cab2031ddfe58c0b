// Which tensor of A is which of B, whatever their names and layouts.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/compare/arrangement.h"

namespace tenvert {

struct ValuePairs {
  struct OfA {
    std::optional<size_t> partner;  // a position in B
    Arrangement arrangement;        // gives the tensor its partner's layout
    // For a tensor without a partner: some tensors of B that resemble it, though none clearly best.
    std::vector<size_t> candidates;
  };

  std::vector<OfA> a;
  std::vector<bool> is_ambiguous_in_b;
};

// Two tensors pair if samples of them are near, and each is twice as near to the other as to any
// third one. Throws UsageError if there are too many to try.
ValuePairs pair_by_values(std::span<const Tensor> a, std::span<const Tensor> b);

}  // namespace tenvert
