#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace tenvert::torch {

struct Piece {
  Shape start;  // its first index within the whole
  Tensor values;
};

// The whole, which reads from its pieces when it is read. They have its dtype. Refuses pieces that
// leave a gap, overlap, or lie outside it.
Tensor assembled(const TensorType& type, std::vector<Piece> pieces);

}  // namespace tenvert::torch
