#pragma once

#include <string_view>
#include <vector>

#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

struct TensorPiece {
  Shape start;  // its first index within the whole
  Tensor values;
};

// How a format reports pieces that leave a gap.
struct GapFault {
  Rule rule;
  std::string_view help;
};

// The whole, which reads from its pieces when it is read. They have its dtype. Refuses pieces that
// leave a gap, overlap, or lie outside it.
Tensor assembled(const TensorType& type, std::vector<TensorPiece> pieces, const Place& place,
                 GapFault gap);

}  // namespace tenvert
