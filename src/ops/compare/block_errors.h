// The fast path of a comparison: one pass over two blocks of floats.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace tenvert {

// A NaN or an infinity in the blocks makes a sum non-finite, and the other members meaningless.
struct BlockErrors {
  double aa, bb, ab;  // sums of products
  double squares;     // of the errors
  double errors;
  double max_abs;
  double max_rel;
  size_t mismatched;
  double worst;  // the largest error of a mismatch
};

inline constexpr size_t kErrorLanes = 4;

// The size is a multiple of kErrorLanes. The lanes are explicit, so every processor adds in the
// same order.
inline BlockErrors block_errors(std::span<const double> a, std::span<const double> b, double atol,
                                double rtol) {
  using Lanes = double __attribute__((vector_size(kErrorLanes * sizeof(double))));
  using Bits = int64_t __attribute__((vector_size(sizeof(Lanes))));
  constexpr Lanes kZero = {};
  Lanes aa = kZero, bb = kZero, ab = kZero, squares = kZero, errors = kZero;
  Lanes max_abs = kZero, max_rel = kZero, worst = kZero;
  Bits mismatched = {};
  for (size_t at = 0; at < a.size(); at += kErrorLanes) {
    Lanes x, y;
    std::memcpy(&x, &a[at], sizeof x);
    std::memcpy(&y, &b[at], sizeof y);
    const auto error = reinterpret_cast<Lanes>(reinterpret_cast<Bits>(x - y) & INT64_MAX);
    const auto size = reinterpret_cast<Lanes>(reinterpret_cast<Bits>(y) & INT64_MAX);
    aa += x * x;
    bb += y * y;
    ab += x * y;
    squares += error * error;
    errors += error;
    max_abs = error > max_abs ? error : max_abs;
    const Lanes relative = size != 0 ? error / size : kZero;
    max_rel = relative > max_rel ? relative : max_rel;
    const Bits differs = error > atol + rtol * size;
    mismatched -= differs;
    const auto counted = reinterpret_cast<Lanes>(reinterpret_cast<Bits>(error) & differs);
    worst = counted > worst ? counted : worst;
  }
  const auto total = [](const auto& lanes) {
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  };
  const auto most = [](const Lanes& lanes) {
    return std::max({lanes[0], lanes[1], lanes[2], lanes[3]});
  };
  return {total(aa),     total(bb),     total(ab),     total(squares),
          total(errors), most(max_abs), most(max_rel), static_cast<size_t>(total(mismatched)),
          most(worst)};
}

}  // namespace tenvert
