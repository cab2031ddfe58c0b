#pragma once

#include <optional>

#include "document/quantization.h"

// Views that give, as float32, the numbers that a quantized tensor stands for.
namespace tenvert {

// How many indices of each axis share a scale. The last block of an axis may be shorter.
using Blocks = std::vector<size_t>;

// How scales of one shape lie over a weight of another: one for the whole, one for each index of
// the leading axes, or along each axis one for all, for each index or for each 128. Empty if none
// of those fits.
std::optional<Blocks> blocks_of(const Shape& weight, const Shape& scales);

// As PyTorch computes `weight.float() * scales.float()`, with a scale for each block.
Tensor scaled(const Tensor& weight, const Tensor& scales, const Blocks& blocks);
// As the scalar code of TFLite's operator DEQUANTIZE computes it.
Tensor scaled(const Tensor& integers, const Quantization& quantization);

}  // namespace tenvert
