#pragma once

#include "ops/stats/value_counts.h"
#include "tensor/scalar.h"

namespace tenvert {

__extension__ using Int128 = __int128;

struct Extreme {
  Scalar value;
  size_t position;  // of the first occurrence
  size_t end;       // no element from here on has the value
};

// Over the finite values. Complex numbers count by magnitude, bools as 0 and 1, and text by length.
struct Statistics {
  std::optional<Extreme> min;
  std::optional<Extreme> max;
  double mean = 0;
  double std = 0;
  size_t nan = 0;
  size_t positive_infinity = 0;
  size_t negative_infinity = 0;
  size_t finite = 0;
  size_t zeros = 0;
  std::optional<size_t> first_nan;
  // If the values were counted, a histogram need not read them again.
  std::shared_ptr<const std::vector<ValueCount>> counts;

  size_t infinite() const { return positive_infinity + negative_infinity; }
  double l2() const;
  // Exact. There must be a finite value.
  Scalar absmax() const;
};

Statistics statistics(const Tensor& tensor);

// The numbers that statistics are taken of, in a native dtype.
Tensor measured_values(const Tensor& tensor);

}  // namespace tenvert
