#include "tensor/small_float.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <vector>

namespace tenvert {
namespace {

constexpr int kDoubleMantissaBits = 52;
constexpr int kDoubleBias = 1023;
constexpr int kFloatMantissaBits = 23;

uint64_t shift_right_to_nearest_even(uint64_t value, int shift) {
  if (shift >= 64) return 0;
  const uint64_t half = uint64_t{1} << (shift - 1);
  return (value + half - 1 + ((value >> shift) & 1)) >> shift;
}

}  // namespace

uint16_t SmallFloat::largest_bits() const {
  const int all_ones = sign_bit() - 1;
  if (specials == Specials::kIeee) return static_cast<uint16_t>(all_ones - (1 << mantissa_bits));
  const bool top_is_nan =
      specials == Specials::kNanIsAllOnes || specials == Specials::kUnsignedPowers;
  return static_cast<uint16_t>(top_is_nan ? all_ones - 1 : all_ones);
}

float SmallFloat::decode(uint16_t bits) const {
  const bool negative = (bits & sign_bit()) != 0;
  const int magnitude = bits & (sign_bit() - 1);
  const int exponent = magnitude >> mantissa_bits;
  const int mantissa = magnitude & ((1 << mantissa_bits) - 1);
  if (specials == Specials::kIeee && magnitude > largest_bits()) {
    // Built from bits, so that a NaN keeps its payload.
    const auto payload = static_cast<uint32_t>(mantissa) << (kFloatMantissaBits - mantissa_bits);
    return std::bit_cast<float>((negative ? 0xff800000U : 0x7f800000U) | payload);
  }
  float value = std::numeric_limits<float>::quiet_NaN();
  if (specials == Specials::kNanIsMinusZero && bits == sign_bit()) return value;
  if (magnitude <= largest_bits()) {
    const bool subnormal = exponent == 0 && specials != Specials::kUnsignedPowers;
    const int significand = subnormal ? mantissa : mantissa + (1 << mantissa_bits);
    value = std::ldexp(static_cast<float>(significand),
                       (subnormal ? 1 : exponent) - bias - mantissa_bits);
  }
  return negative ? -value : value;
}

std::optional<uint16_t> SmallFloat::encode_special(double value) const {
  const int sign = std::signbit(value) ? sign_bit() : 0;
  if (specials == Specials::kIeee) {
    const int infinity = sign | (largest_bits() + 1);
    if (std::isinf(value)) return infinity;
    const uint64_t payload = std::bit_cast<uint64_t>(value) << 12 >> (64 - mantissa_bits);
    return infinity | static_cast<int>(payload) | (1 << (mantissa_bits - 1));
  }
  if (std::isinf(value) || specials == Specials::kNone) return std::nullopt;
  if (specials == Specials::kNanIsMinusZero) return sign_bit();
  return (specials == Specials::kUnsignedPowers ? 0 : sign) | (sign_bit() - 1);
}

std::optional<uint16_t> SmallFloat::encode(double value) const {
  if (!std::isfinite(value)) return encode_special(value);
  const bool powers = specials == Specials::kUnsignedPowers;
  if (powers && value <= 0) return std::nullopt;

  const auto bits = std::bit_cast<uint64_t>(std::fabs(value));
  const int exponent = static_cast<int>(bits >> kDoubleMantissaBits) - kDoubleBias + bias;
  const uint64_t hidden_bit = uint64_t{1} << kDoubleMantissaBits;
  const uint64_t significand = (bits & (hidden_bit - 1)) | hidden_bit;
  const int shift = kDoubleMantissaBits - mantissa_bits + (powers ? 0 : std::max(0, 1 - exponent));
  const auto rounded = static_cast<int64_t>(shift_right_to_nearest_even(significand, shift));
  // The hidden bit, or a carry out of the mantissa, adds one to the exponent field.
  const int64_t magnitude =
      powers ? exponent - 1 + rounded : (std::max(0, exponent - 1) << mantissa_bits) + rounded;
  if (magnitude < 0 || magnitude > largest_bits()) return std::nullopt;

  const bool no_sign = magnitude == 0 && specials == Specials::kNanIsMinusZero;
  return static_cast<uint16_t>(magnitude | (std::signbit(value) && !no_sign ? sign_bit() : 0));
}

SmallFloat small_float(DType dtype) {
  using enum SmallFloat::Specials;
  switch (dtype) {
    case DType::kFloat16:
      return {5, 10, 15, kIeee};
    case DType::kBfloat16:
      return {8, 7, 127, kIeee};
    case DType::kFloat8E5m2:
      return {5, 2, 15, kIeee};
    case DType::kFloat8E4m3fn:
      return {4, 3, 7, kNanIsAllOnes};
    case DType::kFloat8E4m3fnuz:
      return {4, 3, 8, kNanIsMinusZero};
    case DType::kFloat8E5m2fnuz:
      return {5, 2, 16, kNanIsMinusZero};
    case DType::kFloat8E8m0fnu:
      return {8, 0, 127, kUnsignedPowers};
    case DType::kFloat4E2m1fn:
      return {2, 1, 1, kNone};
    default:
      throw std::logic_error("not a small float");
  }
}

std::span<const float> small_float_table(DType dtype) {
  struct Table {
    std::once_flag made;
    std::vector<float> values;
  };
  static std::array<Table, static_cast<size_t>(DType::kFloat32)> tables;
  Table& table = tables.at(static_cast<size_t>(dtype));
  std::call_once(table.made, [&] {
    const SmallFloat format = small_float(dtype);
    table.values.resize(size_t{1} << (8 * item_size(dtype)));
    for (size_t bits = 0; bits < table.values.size(); ++bits) {
      table.values[bits] = format.decode(static_cast<uint16_t>(bits));
    }
  });
  return table.values;
}

}  // namespace tenvert
