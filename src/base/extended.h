// Arithmetic that gives the same last bit on x86-64 and on Arm, which long double and std::hypot
// do not.
#pragma once

#include <bit>
#include <cmath>
#include <compare>
#include <complex>
#include <concepts>
#include <limits>
#include <utility>

namespace tenvert {

// A float of 64 significant bits. It holds every 64-bit integer and every double, the difference
// of two integers, and the square of any double.
class Extended {
 public:
  constexpr Extended() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it converts as the built-in numbers do
  constexpr Extended(std::convertible_to<long double> auto value)
      : value_(rounded(static_cast<long double>(value))) {}
  explicit constexpr operator double() const { return static_cast<double>(value_); }

  friend Extended operator+(Extended a, Extended b) { return a.value_ + b.value_; }
  friend Extended operator-(Extended a, Extended b) { return a.value_ - b.value_; }
  friend Extended operator*(Extended a, Extended b) { return a.value_ * b.value_; }
  friend Extended operator/(Extended a, Extended b) { return a.value_ / b.value_; }
  Extended& operator+=(Extended other) { return *this = *this + other; }
  friend std::partial_ordering operator<=>(Extended a, Extended b) = default;

  friend Extended sqrt(Extended a) { return std::sqrt(a.value_); }
  friend Extended abs(Extended a) { return std::abs(a.value_); }
  friend bool isfinite(Extended a) { return std::isfinite(a.value_); }
  friend bool isnan(Extended a) { return std::isnan(a.value_); }

 private:
  // Arm's long double has 113 bits, which this rounds to the nearest 64, ties to even.
  template <class Wide>
  static constexpr Wide rounded(Wide value) {
    constexpr int kSurplus = std::numeric_limits<Wide>::digits - 64;
    static_assert(kSurplus >= 0, "integers could not be compared exactly");
    if constexpr (kSurplus == 0) {
      return value;
    } else {
      const auto bits = std::bit_cast<__uint128_t>(value);
      const auto below_half = (__uint128_t{1} << (kSurplus - 1)) - 1;
      return std::bit_cast<Wide>((bits + below_half + (bits >> kSurplus & 1)) >> kSurplus
                                                                                     << kSurplus);
    }
  }

  long double value_ = 0;
};

// The root of the sum of squares, with the unfused correction of Borges, "An Improved Algorithm
// for hypot(a,b)". The squares must stay in range.
template <class Real>
Real hypotenuse(Real x, Real y) {
  using std::abs, std::sqrt;
  x = abs(x);
  y = abs(y);
  if (x < y) std::swap(x, y);
  if (x + y == x) return x;
  const Real root = sqrt(x * x + y * y);
  const bool is_steep = root <= 2 * y;
  const Real rest = root - (is_steep ? y : x);
  const Real excess = is_steep ? x * (2 * rest - x) + (rest - 2 * (x - y)) * rest
                               : 2 * rest * (x - 2 * y) + ((4 * rest - y) * y + rest * rest);
  return root - excess / (2 * root);
}

// Stands for std::abs.
inline double magnitude(std::complex<double> z) {
  if (std::isinf(z.real()) || std::isinf(z.imag())) return std::numeric_limits<double>::infinity();
  const double size = std::abs(z.real()) + std::abs(z.imag());
  const double scale = size > 0x1p400 ? 0x1p-600 : size < 0x1p-400 ? 0x1p600 : 1;
  return hypotenuse(z.real() * scale, z.imag() * scale) / scale;
}

}  // namespace tenvert
