#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ops/select.h"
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
  // Both ends for a real dtype. An end with a fraction is rounded to the dtype, so that 0.1 is
  // within 0..0.1.
  std::pair<long double, long double> ends_for(DType dtype) const;
};

// One --range.
struct PathBounds {
  // "[PATH:]LO..HI". Throws UsageError.
  static PathBounds parse(const std::string& text);

  std::optional<PathPattern> path;
  Bounds bounds;
};

struct Violations {
  size_t count = 0;
  std::vector<size_t> first_few;  // positions
};

// Both searches take any tensor of numbers, and judge a complex number by its parts.
Violations find_non_finite(const Tensor& tensor);
Violations find_outside(const Tensor& tensor, const Bounds& bounds);

}  // namespace tenvert
