#pragma once

#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace tenvert {
// The range of --range, with both ends. A long double holds every 64-bit integer.
struct Bounds {
  struct End {
    std::string text;  // empty if there is no bound
    long double value;
  };
  End low;
  End high;

  // "LO..HI". Throws UsageError.
  static Bounds parse(std::string_view text);
  std::string describe() const;
};

struct Violations {
  size_t count = 0;
  std::vector<size_t> first_few;  // positions
};

// Both take any tensor of numbers, and count a complex one by its parts.
Violations find_non_finite(const Tensor& tensor);
// A bound with a fraction is rounded to the tensor's float, so that 0.1 is within 0..0.1.
Violations find_outside(const Tensor& tensor, const Bounds& bounds);

}  // namespace tenvert
