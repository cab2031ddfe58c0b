#pragma once

#include <vector>

#include "findings/place.h"
#include "tensor/tensor.h"

namespace tenvert {
// --subtract and then --divide. Each is empty, one number, or one for each item of an axis.
struct Scaling {
  std::vector<double> subtrahends;
  std::vector<double> divisors;

  // Throws UsageError.
  static Scaling parse(const std::optional<std::string>& subtract,
                       const std::optional<std::string>& divide);

  bool empty() const { return subtrahends.empty() && divisors.empty(); }
  // Throws UsageError unless the numbers suit the tensor's last axis.
  void require_fit(const Tensor& tensor, const Place& place) const;
  // Computes in float64 and rounds once: to the tensor's own float, or else to float32.
  Tensor apply(const Tensor& tensor, size_t axis, const Place& place) const;
};

}  // namespace tenvert
