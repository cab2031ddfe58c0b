#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <tuple>

#include "base/extended.h"
#include "ops/compare/block_errors.h"
#include "ops/compare/closeness.h"

namespace tenvert {

// What a comparison has seen so far.
struct ErrorTally {
  static constexpr size_t kListed = 5;
  static constexpr Extended kUnbounded = std::numeric_limits<double>::infinity();

  Mismatches found;
  Extended worst_error = -1;
  Extended aa = 0, bb = 0, ab = 0, squares = 0, errors = 0;
  size_t finite = 0;
  size_t nonfinite_mismatched = 0;

  void note(size_t position, Extended error, size_t count = 1) {
    found.count += count;
    if (found.first.size() < kListed) found.first.push_back(position);
    if (error > worst_error) std::tie(worst_error, found.worst) = std::pair(error, position);
  }

  // Real is double or Extended.
  template <class Real>
  void add_pair(Real a, Real b, size_t position, const Tolerance& tolerance) {
    using std::abs, std::isfinite, std::isnan;
    if (!isfinite(a) || !isfinite(b))
      return add_nonfinite(a == b || (isnan(a) && isnan(b)), position);
    const Extended x = a, y = b;
    add_products(x * x, y * y, x * y);
    if (a != b) add_error(abs(x - y), abs(a - b), abs(b), position, tolerance);
  }

  void add_pair(std::complex<double> a, std::complex<double> b, size_t position,
                const Tolerance& tolerance) {
    const auto is_finite = [](auto z) {
      return std::isfinite(z.real()) && std::isfinite(z.imag());
    };
    const auto is_nan = [](auto z) { return std::isnan(z.real()) || std::isnan(z.imag()); };
    if (!is_finite(a) || !is_finite(b))
      return add_nonfinite(a == b || (is_nan(a) && is_nan(b)), position);
    const auto dot = [](auto x, auto y) {
      return Extended(x.real()) * y.real() + Extended(x.imag()) * y.imag();
    };
    add_products(dot(a, a), dot(b, b), dot(a, b));
    if (a == b) return;
    add_error(hypotenuse(Extended(a.real()) - b.real(), Extended(a.imag()) - b.imag()),
              magnitude(a - b), magnitude(b), position, tolerance);
  }

  // The block's mismatches are all recorded at the position `first`.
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
    const auto ratio = [](Extended over, Extended under) {
      return static_cast<double>(over / under);
    };
    return {.cosine = std::clamp(ratio(ab, sqrt(aa * bb)), -1.0, 1.0),
            .rel_l2 = ratio(sqrt(squares), sqrt(bb)),
            .mean_abs = ratio(errors, finite),
            .scale = ratio(ab, bb),
            .norm_ratio = ratio(sqrt(aa), sqrt(bb)),
            .nonfinite_mismatched = nonfinite_mismatched};
  }

 private:
  void add_nonfinite(bool is_same, size_t position) {
    if (is_same) return;
    ++nonfinite_mismatched;
    note(position, kUnbounded);
  }

  void add_products(Extended of_a, Extended of_b, Extended of_both) {
    ++finite;
    aa += of_a;
    bb += of_b;
    ab += of_both;
  }

  // `error` is `distance` in the precision of the elements, by which the tolerance judges.
  template <class Real>
  void add_error(Extended distance, Real error, Real size, size_t position,
                 const Tolerance& tolerance) {
    using std::isfinite;
    squares += distance * distance;
    errors += distance;
    if (!isfinite(error)) return note(position, kUnbounded);
    widen(static_cast<double>(error), size != 0 ? static_cast<double>(error / size) : 0);
    if (error > tolerance.atol + tolerance.rtol * size) note(position, error);
  }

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
