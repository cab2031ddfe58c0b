// How close two tensors of one shape are. Both are text, or neither is.
#pragma once

#include <optional>
#include <vector>

#include "tensor/tensor.h"

namespace tenvert {

// As numpy.isclose, with B as the reference: |a - b| <= atol + rtol * |b|. NaN equals NaN.
struct Tolerance {
  double atol = 0;
  double rtol = 0;
  bool ignore_dtype = false;
  // If either limit is set, a tensor of numbers must meet that limit as a whole.
  std::optional<double> min_cosine;
  std::optional<double> max_rel_l2;

  // The user gave atol or rtol, which then hold beside the metrics too.
  bool is_stated = false;

  bool uses_metrics() const { return min_cosine || max_rel_l2; }
};

struct Mismatches {
  size_t count = 0;
  // Over all pairs of finite values, those within the tolerance too.
  double max_abs = 0;
  double max_rel = 0;
  size_t worst = 0;           // the mismatch of the largest absolute error
  std::vector<size_t> first;  // a few positions
};

// Over the positions where both are finite. The defaults are those of equal tensors, and a metric
// that has no value is NaN or infinite.
struct Metrics {
  double cosine = 1;
  double rel_l2 = 0;
  double mean_abs = 0;
  double scale = 1;       // the multiple of B that is nearest to A
  double norm_ratio = 1;  // of A to B
  size_t nonfinite_mismatched = 0;
};

struct Closeness {
  Mismatches mismatches;
  std::optional<Metrics> metrics;  // set only for numbers

  bool satisfies(const Tolerance& tolerance) const;
};

Closeness closeness(const Tensor& a, const Tensor& b, const Tolerance& tolerance);
// Compares a few values, on this thread.
Closeness closeness_within(const Tensor& a, const Tensor& b, size_t first, size_t count,
                           const Tolerance& tolerance);
// A position whose values are not within atol and rtol. The search stops at the first such chunk.
std::optional<size_t> find_mismatch(const Tensor& a, const Tensor& b, const Tolerance& tolerance);

}  // namespace tenvert
