// A value is scaled by the power of ten at which the gap to its neighbours is between 0.1 and 1. At
// most one whole number then reads back as the value. If there is one, it has the shortest digits,
// and if not, one more digit is enough. From 0.0001 to 2^23, all of that is exact in 64 bits.

#include "encoding/json/float_digits.h"

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "base/isa.h"

namespace tenvert {
namespace {

// In the order of the text, from the lowest byte.
uint32_t four_digits(uint32_t value) {
  const uint32_t high = value * 5243 >> 19;
  const uint32_t pairs = high | (value - 100 * high) << 16;
  const uint32_t tens = (pairs * 103 >> 10) & 0x000f000f;
  return tens | (pairs - 10 * tens) << 8;
}

int32_t without_trailing_zeros(uint32_t four) {
  const auto digits = static_cast<int32_t>(four);
  return int32_t{digits > 0} + int32_t{digits > 0xff} + int32_t{digits > 0xffff} +
         int32_t{digits > 0xffffff};
}

uint32_t only_if(bool condition, uint32_t value) { return value & (0 - uint32_t{condition}); }

uint32_t power_of_five(uint32_t exponent) {
  const auto factor = [&](uint32_t bit, uint32_t power) {
    return 1 + only_if((exponent & bit) != 0, power - 1);
  };
  // The exponent is under 12, so it never has both 4 and 8.
  return factor(1, 5) * factor(2, 25) * (factor(4, 625) + factor(8, 390625) - 1);
}

void find_one(int32_t magnitude, char* out) {
  constexpr auto kLeast = std::bit_cast<int32_t>(0.0001F);
  constexpr auto kMost = std::bit_cast<int32_t>(0x1p23F) - 1;
  const int32_t clamped = std::min(std::max(magnitude, kLeast), kMost);
  const auto bits = static_cast<uint32_t>(clamped);
  const uint32_t significand = only_if(magnitude != 0, (bits & 0x7fffff) | 0x800000);
  const uint32_t binary_places = 150 - (bits >> 23);
  const uint32_t places = binary_places * 1233 >> 12;  // times log10(2)

  // In units of 2^-shift, the scaled value is significand * gap.
  const uint32_t gap = power_of_five(places);
  const uint32_t shift = binary_places - places;
  const uint32_t mask = (1U << shift) - 1;
  const uint32_t fraction = significand * gap & mask;
  const bool is_whole =
      static_cast<int32_t>((fraction + gap / 2) & mask) < static_cast<int32_t>(gap);
  const auto whole = static_cast<uint32_t>((uint64_t{significand} * gap + gap / 2) >> shift);
  const uint32_t to_nearest_even = mask / 2 + (fraction * 10 >> shift & 1);
  const uint32_t tenths = only_if(!is_whole, (fraction * 10 + to_nearest_even) >> shift);

  const uint32_t high = four_digits(whole / 10000);
  const uint32_t low = four_digits(whole % 10000);
  const int32_t point = 12 - static_cast<int32_t>(places);
  const int32_t first = 4 + int32_t{(high & 0xff) == 0} + int32_t{(high & 0xffff) == 0};
  const auto last = static_cast<int32_t>(only_if(tenths != 0, 13));
  const int32_t used = without_trailing_zeros(low | only_if(low == 0, high)) +
                       static_cast<int32_t>(only_if(whole != 0, 4) + only_if(low != 0, 4));
  const auto end = static_cast<uint32_t>(std::max(std::max(last, used), point + 1));
  const uint32_t is_covered = uint32_t{magnitude == clamped} | uint32_t{magnitude == 0};

  constexpr uint32_t kFourZeros = 0x30303030;
  store(out, kFourZeros);
  store(out + 4, high | kFourZeros);
  store(out + 8, low | kFourZeros);
  store(out + 12, ('0' + tenths) |
                      static_cast<uint32_t>(std::min(first, point - 1) << 8 | point << 16) |
                      (end & (0 - is_covered)) << 24);
}

}  // namespace

void find_digits(std::span<const float> values, FloatDigits* out) {
  static_assert(sizeof(FloatDigits) == 16);
  with_best_isa([values, out] {
    const float* __restrict const in = values.data();
    char* __restrict const bytes = reinterpret_cast<char*>(out);
    for (size_t i = 0, count = values.size(); i < count; ++i) {
      find_one(std::bit_cast<int32_t>(in[i]) & INT32_MAX, bytes + 16 * i);
    }
  });
}

}  // namespace tenvert
