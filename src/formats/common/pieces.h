#pragma once

#include <string_view>
#include <vector>

#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

struct TensorPiece {
  Shape start;  // the piece's first index within the whole
  Tensor values;
};

// How a format reports pieces that leave a gap.
struct GapFault {
  Rule rule;
  std::string_view help;
};

// A tensor that reads from its pieces on demand. The pieces must have the dtype of `type`. Refuses
// pieces that leave a gap, overlap, or lie outside the tensor.
Tensor assembled(const TensorType& type, std::vector<TensorPiece> pieces, const Place& place,
                 GapFault gap);

}  // namespace tenvert
