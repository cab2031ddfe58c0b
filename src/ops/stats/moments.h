#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <span>

#include "base/bytes.h"

namespace tenvert {

// Deviations are taken from each block's own mean and blocks are joined exactly, so a large mean
// does not ruin the spread.
struct Moments {
  size_t count = 0;
  double mean = 0;
  double squares = 0;  // of the deviations

  void append(const Moments& later) {
    if (later.count == 0) return;
    const double share =
        static_cast<double>(later.count) / static_cast<double>(count + later.count);
    const double shift = later.mean - mean;
    squares += later.squares + shift * share * static_cast<double>(count) * shift;
    mean += shift * share;
    count += later.count;
  }
};

struct BlockMoments {
  Moments moments;
  double min;
  double max;
  size_t zeros = 0;  // only from finite_block_moments
};

using Lanes = double __attribute__((vector_size(32)));
using LaneCounts = decltype(Lanes{} == 0);
inline constexpr size_t kLanes = sizeof(Lanes) / sizeof(double);

inline double total(const Lanes& lanes) { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]); }

inline size_t total(const LaneCounts& lanes) {
  return static_cast<size_t>(lanes[0] + lanes[1] + lanes[2] + lanes[3]);
}

// The moments of the finite values. The lanes are explicit, so every processor adds in one order.
inline BlockMoments block_moments(std::span<const double> values) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr Lanes kZero = {};
  const auto for_each_group = [&](auto visit) {
    Lanes group = kZero;
    size_t at = 0;
    for (; at + kLanes <= values.size(); at += kLanes) {
      std::memcpy(&group, &values[at], sizeof group);
      visit(group);
    }
    group = kZero + kInfinity;
    for (size_t lane = 0; at < values.size(); ++at) group[lane++] = values[at];
    visit(group);
  };

  Lanes counts = kZero;
  Lanes sums = kZero;
  Lanes least = kZero + kInfinity;
  Lanes most = -least;
  for_each_group([&](const Lanes& group) {
    const auto finite = group * 0 == 0;
    const Lanes low = finite ? group : kZero + kInfinity;
    const Lanes high = finite ? group : kZero - kInfinity;
    counts += finite ? kZero + 1 : kZero;
    sums += finite ? group : kZero;
    least = low < least ? low : least;
    most = high > most ? high : most;
  });
  const double mean = total(sums) / std::max(total(counts), 1.0);
  Lanes squares = kZero;
  for_each_group([&](const Lanes& group) {
    const Lanes deviations = group * 0 == 0 ? group - mean : kZero;
    squares += deviations * deviations;
  });
  return {{static_cast<size_t>(total(counts)), mean, total(squares)},
          std::min({least[0], least[1], least[2], least[3]}),
          std::max({most[0], most[1], most[2], most[3]})};
}

// Gives the same bits as block_moments() in a third of the time, but only for a multiple of kLanes
// values that are all finite. Otherwise the mean is not finite.
template <std::floating_point Real>
BlockMoments finite_block_moments(std::span<const Real> values) {
  const auto group_at = [&](size_t at, Lanes& group) {
    group = Lanes{values[at], values[at + 1], values[at + 2], values[at + 3]};
  };
  Lanes group = {};
  Lanes sums = {};
  Lanes least = sums + static_cast<double>(values[0]);
  Lanes most = least;
  for (size_t at = 0; at < values.size(); at += kLanes) {
    group_at(at, group);
    sums += group;
    least = group < least ? group : least;
    most = group > most ? group : most;
  }
  const double mean = total(sums) / static_cast<double>(values.size());
  Lanes squares = {};
  LaneCounts zeros = {};
  for (size_t at = 0; at < values.size(); at += kLanes) {
    // This pass reads from the cache, so the next block can be on its way.
    __builtin_prefetch(values.data() + values.size() + at);
    group_at(at, group);
    squares += (group - mean) * (group - mean);
    zeros -= group == 0;  // while the sum above waits for its last addition
  }
  return {{values.size(), mean, total(squares)},
          std::min({least[0], least[1], least[2], least[3]}),
          std::max({most[0], most[1], most[2], most[3]}),
          total(zeros)};
}

}  // namespace tenvert
