#pragma once

#include <memory>
#include <span>

#include "models/draws.h"
#include "ops/stats/bounds.h"

namespace tenvert {

// The numbers that the elements of a sampled tensor are drawn from.
class SampleNumbers {
 public:
  // The numbers of a real dtype within all the bounds. Without bounds, floats lie in (0, 1] and
  // integers are 0 or 1. Throws UsageError if there is no such number.
  SampleNumbers(DType dtype, std::span<const Bounds* const> bounds, const Path& input);

  Tensor draw(Shape shape, uint64_t seed, RequestDraws& request) const;

 private:
  DType dtype_;
  uint64_t choices_ = 0;
  uint64_t first_integer_ = 0;  // in two's complement
  std::shared_ptr<const std::vector<double>> floats_;
};

}  // namespace tenvert
