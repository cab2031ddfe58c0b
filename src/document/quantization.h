#pragma once

#include <optional>

#include "tensor/tensor.h"

namespace tenvert {

// What a tensor's integers stand for: (integer - zero point) * scale.
struct Quantization {
  Tensor scales;       // a vector of float32
  Tensor zero_points;  // as many int64 as there are scales
  // The axis that has a scale for each index. Empty if one scale serves the whole tensor.
  std::optional<size_t> axis;
};

}  // namespace tenvert
