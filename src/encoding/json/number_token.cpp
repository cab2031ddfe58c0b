#include "encoding/json/number_token.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>

#include "base/bytes.h"
#include "tensor/small_float.h"

namespace tenvert {
namespace {

struct Decimal {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::string_view exponent;  // with its sign
};

std::optional<Decimal> split_decimal(std::string_view text) {
  const auto take = [&](char c) {
    const bool found = text.starts_with(c);
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&] {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(digits.size());
    return digits;
  };
  Decimal decimal;
  decimal.negative = take('-');
  decimal.whole = take_digits();
  if (decimal.whole.empty() || (decimal.whole.size() > 1 && decimal.whole[0] == '0')) return {};
  if (take('.')) {
    decimal.fraction = take_digits();
    if (decimal.fraction.empty()) return {};
  }
  if (take('e') || take('E')) {
    decimal.exponent = text;
    if (!take('-') && take('+')) decimal.exponent = text;
    if (take_digits().empty()) return {};
  }
  return text.empty() ? std::optional(decimal) : std::nullopt;
}

// TF Serving and Triton also take the short spellings; ProtoJSON's strings do not.
std::optional<double> non_finite_value(std::string_view text, bool quoted) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const double sign = negative ? -1 : 1;
  if (text == "Infinity" || (text == "Inf" && !quoted)) {
    return sign * std::numeric_limits<double>::infinity();
  }
  if (text != "NaN" || (negative && quoted)) return std::nullopt;
  return std::copysign(std::numeric_limits<double>::quiet_NaN(), sign);
}

// The exact magnitude, without passing through a double.
std::optional<Remark> whole_magnitude(const Decimal& decimal, uint64_t& magnitude) {
  std::string digits = std::string(decimal.whole) + std::string(decimal.fraction);
  const size_t significant = digits.find_last_not_of('0') + 1;
  magnitude = 0;
  if (significant == 0) return std::nullopt;
  digits.resize(significant);

  constexpr int64_t kHuge = int64_t{1} << 60;
  const int64_t exponent = decimal.exponent.empty()
                               ? 0
                               : to_integer<int64_t>(decimal.exponent)
                                     .value_or(decimal.exponent[0] == '-' ? -kHuge : kHuge);
  const int64_t zeros = std::clamp(exponent, -kHuge, kHuge) +
                        static_cast<int64_t>(decimal.whole.size()) -
                        static_cast<int64_t>(significant);
  if (zeros < 0) return Remark::kFraction;
  if (zeros > 20) return Remark::kOutOfRange;
  const auto value = to_integer<uint64_t>(digits.append(static_cast<size_t>(zeros), '0'));
  if (!value) return Remark::kOutOfRange;
  magnitude = *value;
  return std::nullopt;
}

std::optional<Remark> convert_integer(const Decimal& decimal, DType dtype, char* out) {
  uint64_t magnitude = 0;
  if (const auto fault = whole_magnitude(decimal, magnitude)) return fault;
  const IntegerRange range = integer_range(dtype);
  if (magnitude > (decimal.negative ? 0 - static_cast<uint64_t>(range.min) : range.max)) {
    return Remark::kOutOfRange;
  }
  const uint64_t mask = ~uint64_t{0} >> (64 - info(dtype).bits);
  const uint64_t bits = (decimal.negative ? 0 - magnitude : magnitude) & mask;
  std::memcpy(out, &bits, item_size(dtype));
  if (decimal.fraction.empty() && decimal.exponent.empty()) return std::nullopt;
  return Remark::kWholeFloat;
}

template <class Real>
Real parse_real(std::string_view text) {
  Real value = 0;
  fast_float::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

// The doubles just below and just above the decimal, which are equal if it is exact.
std::pair<double, double> enclosing_doubles(std::string_view text) {
  const std::string terminated(text);
  const auto parse_toward = [&](int direction) {
    std::fesetround(direction);
    const double value = std::strtod(terminated.c_str(), nullptr);
    std::fesetround(FE_TONEAREST);
    return value;
  };
  return {parse_toward(FE_DOWNWARD), parse_toward(FE_UPWARD)};
}

// A double that rounds to any small float as the decimal itself would.
double parse_for_second_rounding(std::string_view text, const SmallFloat& format) {
  const auto value = parse_real<double>(text);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const bool is_tie = format.encode(std::nextafter(value, -kInfinity)) !=
                      format.encode(std::nextafter(value, kInfinity));
  if (!is_tie || value == 0) return value;
  const auto [below, above] = enclosing_doubles(text);
  return (std::bit_cast<uint64_t>(below) & 1) != 0 ? below : above;
}

bool store_real(double value, DType dtype, char* out) {
  if (dtype == DType::kFloat64) store(out, value);
  if (dtype == DType::kFloat32) store(out, static_cast<float>(value));
  if (!is_small_float(dtype)) return true;
  const auto bits = small_float(dtype).encode(value);
  if (bits) std::memcpy(out, &*bits, item_size(dtype));
  return bits.has_value();
}

std::optional<Remark> convert_real(std::string_view text, DType dtype, char* out) {
  double value = 0;
  if (is_small_float(dtype)) {
    value = parse_for_second_rounding(text, small_float(dtype));
  } else {
    value = dtype == DType::kFloat32 ? parse_real<float>(text) : parse_real<double>(text);
  }
  if (std::isinf(value) || !store_real(value, dtype, out)) return Remark::kOutOfRange;
  if (dtype == DType::kFloat64 && std::fabs(value) >= 0x1p53 && is_integer_token(text)) {
    const auto [below, above] = enclosing_doubles(text);
    if (below != above) return Remark::kRoundedInteger;
  }
  return std::nullopt;
}

}  // namespace

bool is_number_token(std::string_view word) {
  return split_decimal(word) || non_finite_value(word, false);
}

bool is_integer_token(std::string_view word) {
  return std::ranges::all_of(word, [](char c) { return is_digit(c) || c == '-'; });
}

std::optional<Remark> convert_token(std::string_view token, bool quoted, DType dtype, char* out) {
  std::fill_n(out, item_size(dtype), '\0');
  if (!quoted && token == "null") return Remark::kNull;
  if (dtype == DType::kBool) {
    if (quoted || (token != "true" && token != "false")) return Remark::kWrongType;
    *out = static_cast<char>(token == "true");
    return std::nullopt;
  }
  if (const auto decimal = split_decimal(token)) {
    return is_float(dtype) ? convert_real(token, dtype, out)
                           : convert_integer(*decimal, dtype, out);
  }
  const auto special = non_finite_value(token, quoted);
  if (!special || !is_float(dtype)) return Remark::kWrongType;
  if (!store_real(*special, dtype, out)) return Remark::kOutOfRange;
  return quoted ? std::nullopt : std::optional(Remark::kBareNonFinite);
}

}  // namespace tenvert
