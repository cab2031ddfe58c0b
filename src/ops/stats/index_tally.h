// The kernels of statistics along an axis. They read each value once, and sum its distance from
// one of the values, so that a large mean does not ruin the spread.
#pragma once

#include "ops/stats/moments.h"

namespace tenvert {

// Of `count` values, from the sums of their distances from `origin` and of the squares of those.
inline Moments moments_around(double origin, size_t count, double sum, double squares) {
  if (count == 0) return {};
  const auto size = static_cast<double>(count);
  return {count, (origin * size + sum) / size, std::max(0.0, squares - sum * sum / size)};
}

struct IndexTally {
  Moments moments;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  size_t zeros = 0;
  size_t nan = 0;
  size_t positive_infinity = 0;
  size_t negative_infinity = 0;

  void append(const IndexTally& later) {
    moments.count == 0 ? void(moments = later.moments) : moments.append(later.moments);
    min = std::min(min, later.min);
    max = std::max(max, later.max);
    zeros += later.zeros;
    nan += later.nan;
    positive_infinity += later.positive_infinity;
    negative_infinity += later.negative_infinity;
  }

  // Takes any values, one by one.
  template <class Real>
  void add(const Real* values, size_t count, size_t step) {
    IndexTally part;
    size_t finite = 0;
    double origin = 0;
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; ++i) {
      const double value = values[i * step];
      if (!std::isfinite(value)) {
        ++(std::isnan(value) ? nan : value > 0 ? positive_infinity : negative_infinity);
        continue;
      }
      if (finite++ == 0) origin = value;
      sum += value - origin;
      squares += (value - origin) * (value - origin);
      part.min = std::min(part.min, value);
      part.max = std::max(part.max, value);
      part.zeros += size_t{value == 0};
    }
    part.moments = moments_around(origin, finite, sum, squares);
    if (finite > 0) append(part);
  }
};

// Sums of kLanes columns side by side. Code for AVX2 relies on an alignment that other code would
// not give it.
struct alignas(sizeof(Lanes)) LaneSums {
  Lanes origin = {};
  Lanes sum = {};
  Lanes squares = {};
  Lanes min = Lanes{} + std::numeric_limits<double>::infinity();
  Lanes max = Lanes{} - std::numeric_limits<double>::infinity();
  LaneCounts zeros = {};
  size_t count = 0;

  // Takes none of the rows unless they are all finite.
  template <class Real>
  bool add(const Real* values, size_t rows, size_t step) {
    Lanes sums = sum;
    Lanes squared = squares;
    Lanes least = min;
    Lanes most = max;
    LaneCounts zero = zeros;
    for (size_t row = 0; row < rows; ++row, values += step) {
      const Lanes group = {values[0], values[1], values[2], values[3]};
      sums += group - origin;
      squared += (group - origin) * (group - origin);
      least = least < group ? least : group;
      most = most > group ? most : group;
      zero -= group == 0;
    }
    if (!std::isfinite(total(sums))) return false;
    sum = sums;
    squares = squared;
    min = least;
    max = most;
    zeros = zero;
    count += rows;
    return true;
  }

  IndexTally lane(size_t at) const {
    return {moments_around(origin[at], count, sum[at], squares[at]), min[at], max[at],
            static_cast<size_t>(zeros[at])};
  }

  // The lanes must have one origin.
  IndexTally all_lanes() const {
    return {moments_around(origin[0], count * kLanes, total(sum), total(squares)),
            std::min({min[0], min[1], min[2], min[3]}), std::max({max[0], max[1], max[2], max[3]}),
            total(zeros)};
  }
};

}  // namespace tenvert
