#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <tuple>

#include "ops/block_errors.h"
#include "ops/closeness.h"

namespace tenvert {

// Holds every 64-bit integer and every double, the difference of two integers, and the square of
// any double.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64, "integers could not be compared exactly");

// What a comparison has seen so far.
struct ErrorTally {
  static constexpr size_t kListed = 5;
  static constexpr Exact kUnbounded = std::numeric_limits<Exact>::infinity();

  Mismatches found;
  Exact worst_error = -1;
  Exact aa = 0, bb = 0, ab = 0, squares = 0, errors = 0;
  size_t finite = 0;
  size_t nonfinite_mismatched = 0;

  void note(size_t position, Exact error, size_t count = 1) {
    found.count += count;
    if (found.first.size() < kListed) found.first.push_back(position);
    if (error > worst_error) std::tie(worst_error, found.worst) = std::pair(error, position);
  }

  template <class Number>
  void add_pair(Number a, Number b, size_t position, const Tolerance& tolerance) {
    const auto either_part = [](Number value, auto test) {
      return test(std::real(value)) || test(std::imag(value));
    };
    const auto is_nan = [](auto part) { return std::isnan(part); };
    const auto is_special = [](auto part) { return !std::isfinite(part); };
    if (either_part(a, is_special) || either_part(b, is_special)) {
      if (a == b || (either_part(a, is_nan) && either_part(b, is_nan))) return;
      ++nonfinite_mismatched;
      return note(position, kUnbounded);
    }
    using Wide = std::conditional_t<std::is_floating_point_v<Number>, Exact, std::complex<Exact>>;
    const Wide x = a, y = b;
    ++finite;
    aa += std::real(x * std::conj(x));
    bb += std::real(y * std::conj(y));
    ab += std::real(x * std::conj(y));
    if (a == b) return;
    const Exact distance = std::abs(x - y);
    squares += distance * distance;
    errors += distance;

    const auto error = std::abs(a - b);
    const auto size = std::abs(b);
    if (!std::isfinite(error)) return note(position, kUnbounded);
    widen(static_cast<double>(error), size != 0 ? static_cast<double>(error / size) : 0);
    if (error > tolerance.atol + tolerance.rtol * size) note(position, error);
  }

  // Its mismatches are all noted at `first`.
  void add_block(const BlockErrors& block, size_t first, size_t count) {
    add_sums(block);
    finite += count;
    widen(block.max_abs, block.max_rel);
    if (block.mismatched > 0) note(first, block.worst, block.mismatched);
  }

  void append(const ErrorTally& later) {
    add_sums(later);
    finite += later.finite;
    nonfinite_mismatched += later.nonfinite_mismatched;
    widen(later.found.max_abs, later.found.max_rel);
    found.count += later.found.count;
    for (const size_t position : later.found.first) {
      if (found.first.size() < kListed) found.first.push_back(position);
    }
    if (later.worst_error > worst_error)
      std::tie(worst_error, found.worst) = std::pair(later.worst_error, later.found.worst);
  }

  Metrics metrics() const {
    if (squares == 0 && (finite > 0 || nonfinite_mismatched == 0))
      return {.nonfinite_mismatched = nonfinite_mismatched};
    const auto ratio = [](Exact over, Exact under) { return static_cast<double>(over / under); };
    return {.cosine = std::clamp(ratio(ab, std::sqrt(aa * bb)), -1.0, 1.0),
            .rel_l2 = ratio(std::sqrt(squares), std::sqrt(bb)),
            .mean_abs = ratio(errors, static_cast<Exact>(finite)),
            .scale = ratio(ab, bb),
            .norm_ratio = ratio(std::sqrt(aa), std::sqrt(bb)),
            .nonfinite_mismatched = nonfinite_mismatched};
  }

 private:
  void widen(double max_abs, double max_rel) {
    found.max_abs = std::max(found.max_abs, max_abs);
    found.max_rel = std::max(found.max_rel, max_rel);
  }

  void add_sums(const auto& other) {
    aa += other.aa;
    bb += other.bb;
    ab += other.ab;
    squares += other.squares;
    errors += other.errors;
  }
};

}  // namespace tenvert
