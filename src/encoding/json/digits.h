#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/bytes.h"

namespace tenvert {

// The digits that lead eight bytes of text, read at once. The lengths of numbers vary at random,
// so a loop over their digits spends most of its time in mispredicted branches.
class Digits {
 public:
  explicit Digits(const char* at) : values_(load<uint64_t>(at) ^ 0x3030303030303030) {
    const uint64_t others = ((values_ + 0x7676767676767676) | values_) & 0x8080808080808080;
    count_ = static_cast<unsigned>(std::countr_zero(others)) / 8;
  }

  unsigned count() const { return count_; }
  void keep_only_if(bool kept) { count_ &= 0U - static_cast<unsigned>(kept); }

  uint64_t value() const {
    // Two shifts, since one of 64 bits is undefined.
    uint64_t sums = values_ << (32 - 4 * count_) << (32 - 4 * count_);
    sums = (sums * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    sums = (sums * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (sums * (uint64_t{10000} << 32 | 1)) >> 32;
  }

 private:
  uint64_t values_;
  unsigned count_;
};

inline constexpr auto kPowersOfTen = [] {
  std::array<int64_t, 17> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Rounding a double again, to float32, can err only where it lies halfway between two of those.
inline bool is_float_tie(double value) {
  return (std::bit_cast<uint64_t>(value) & 0x1fffffff) == 0x10000000;
}

// A number such as -12.345, of at most 15 digits and without an exponent, as the nearest double:
// the digits and the power of ten are both exact, so only the division rounds. Returns its end, or
// null for any other form. Reads up to kShortDecimalReach bytes.
inline constexpr ptrdiff_t kShortDecimalReach = 32;
inline const char* parse_short_decimal(const char* at, double& value) {
  const bool negative = *at == '-';
  at += negative ? 1 : 0;
  const Digits whole(at);
  const unsigned point = whole.count();
  if (point == 0 || at[point] != '.' || (point > 1 && *at == '0')) return nullptr;
  at += point + 1;
  const Digits first(at);
  Digits second(at + 8);
  second.keep_only_if(first.count() == 8);
  const unsigned decimals = first.count() + second.count();
  if (decimals == 0 || point + decimals > 15 || (at[decimals] | 0x20) == 'e') return nullptr;
  const auto digits = static_cast<int64_t>(whole.value()) * kPowersOfTen[decimals] +
                      static_cast<int64_t>(first.value()) * kPowersOfTen[second.count()] +
                      static_cast<int64_t>(second.value());
  const double magnitude =
      static_cast<double>(digits) / static_cast<double>(kPowersOfTen[decimals]);
  value = std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | uint64_t{negative} << 63);
  return at + decimals;
}

}  // namespace tenvert
