// A few values that stand for a tensor, so that finding a similar tensor takes no full comparison.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/compare/arrangement.h"

namespace tenvert {

inline constexpr size_t kUsualSampleSize = 256;

// All positions of a small tensor, or else scattered ones that depend only on the arguments.
std::vector<size_t> sample_positions(size_t count, size_t most);

class ValueSample {
 public:
  // The values at these positions, after the arrangement if there is one. NaN and Inf count as 0,
  // and a string as its hash.
  ValueSample(const Tensor& tensor, std::span<const size_t> positions,
              const Arrangement* arrangement = nullptr);

  bool is_constant() const { return changes_ == 0; }
  // Whether most values differ from the one before, unlike those of a sparse tensor or a mask.
  bool is_varied() const { return 2 * changes_ > values_.size(); }
  // Removes the mean and the scale.
  void standardize();
  // The error against `reference`, as a share of how much that varies: 0 if they are equal, and
  // near 1.4 if they are unrelated, even around a common mean. Infinite once it passes `limit`.
  double distance(const ValueSample& reference, double limit) const;

 private:
  std::vector<double> values_;
  double mean_ = 0;
  double spread_ = 0;  // the norm without the mean
  size_t changes_ = 0;
};

// The largest distance that chance hardly gives, in so many trials with so many values.
double distance_beyond_chance(size_t values, size_t trials);

// The layout in which A is near B, if there is one. A and B have the same number of elements.
std::optional<Arrangement> nearest_arrangement(const Tensor& a, const Tensor& b);

}  // namespace tenvert
