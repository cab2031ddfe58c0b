#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>
#include <cstdint>

#include "base/bytes.h"
#include "base/text.h"
#include "encoding/json/digits.h"
#include "tensor/dtype.h"
#include "tensor/small_float.h"

// Parsers for the forms that nearly all tokens take. Each stores one element and returns where the
// number ends, or returns null to leave the token to convert_token. `at` is before `end`.
namespace tenvert {

template <class Storage>
struct QuickInteger {
  static constexpr size_t kSize = sizeof(Storage);
  static constexpr bool kQuotable = true;
  IntegerRange range;
  uint64_t mask;

  const char* operator()(const char* at, const char* end, char* out) const {
    const bool negative = *at == '-';
    const char* const digits = at + negative;
    uint64_t magnitude = 0;
    at = digits;
    if (end - at >= 8) {
      const Digits leading(at);
      magnitude = leading.value();
      at += leading.count();
    }
    for (; at != end && is_digit(*at); ++at) {
      magnitude = magnitude * 10 + static_cast<uint64_t>(*at - '0');
    }
    const auto length = at - digits;
    if (length == 0 || length > 19 || (*digits == '0' && length > 1)) return nullptr;
    if (magnitude > (negative ? 0 - static_cast<uint64_t>(range.min) : range.max)) return nullptr;
    store(out, static_cast<Storage>((negative ? 0 - magnitude : magnitude) & mask));
    return at;
  }
};

// fast_float takes more than JSON does: .5, 1., 01 and nan.
inline bool starts_like_json_number(const char* at, const char* end) {
  const char* const digits = at + (*at == '-');
  for (at = digits; at != end && is_digit(*at);) ++at;
  if (at == digits || (*digits == '0' && at - digits > 1)) return false;
  return at == end || *at != '.' || (at + 1 != end && is_digit(at[1]));
}

template <class Real>
struct QuickFloat {
  using Decimal = Real;
  static constexpr size_t kSize = sizeof(Real);
  static constexpr bool kQuotable = true;

  const char* operator()(const char* at, const char* end, char* out) const {
    double nearest = 0;
    const char* const short_end =
        end - at >= kShortDecimalReach ? parse_short_decimal(at, nearest) : nullptr;
    if (short_end != nullptr && !(kSize == 4 && is_float_tie(nearest))) {
      store(out, static_cast<Real>(nearest));
      return short_end;
    }
    if (!starts_like_json_number(at, end)) return nullptr;
    Real value = 0;
    const char* const stop = fast_float::from_chars(at, end, value).ptr;
    store(out, value);
    // From 2^53 on, a float64 may be an integer that was rounded.
    constexpr Real kLargestQuick = kSize == 8 ? 0x1p53F : std::numeric_limits<float>::max();
    return std::fabs(value) < kLargestQuick ? stop : nullptr;
  }
};

template <class Storage>
struct QuickSmallFloat {
  static constexpr size_t kSize = sizeof(Storage);
  static constexpr bool kQuotable = true;
  SmallFloat format;

  const char* operator()(const char* at, const char* end, char* out) const {
    double value = 0;
    const char* const stop = QuickFloat<double>()(at, end, reinterpret_cast<char*>(&value));
    // A tie between two small floats has few bits, and only there can a second rounding err.
    const bool may_be_tie = value != 0 && std::countr_zero(std::bit_cast<uint64_t>(value)) >= 40;
    const auto bits = format.encode(value);
    if (stop == nullptr || !bits || (may_be_tie && format.decode(*bits) != value)) return nullptr;
    store(out, static_cast<Storage>(*bits));
    return stop;
  }
};

struct QuickBool {
  static constexpr size_t kSize = 1;
  static constexpr bool kQuotable = false;

  const char* operator()(const char* at, const char* end, char* out) const {
    const std::string_view rest(at, end);
    *out = static_cast<char>(rest.starts_with("true"));
    if (*out != 0) return at + 4;
    return rest.starts_with("false") ? at + 5 : nullptr;
  }
};

template <class Visit>
void visit_quick_parser(DType dtype, Visit visit) {
  const size_t size = item_size(dtype);
  if (dtype == DType::kBool) return visit(QuickBool{});
  if (dtype == DType::kFloat32) return visit(QuickFloat<float>{});
  if (dtype == DType::kFloat64) return visit(QuickFloat<double>{});
  if (is_float(dtype) && size == 2) return visit(QuickSmallFloat<uint16_t>{small_float(dtype)});
  if (is_float(dtype)) return visit(QuickSmallFloat<uint8_t>{small_float(dtype)});
  const IntegerRange range = integer_range(dtype);
  const uint64_t mask = ~uint64_t{0} >> (64 - info(dtype).bits);
  if (size == 1) return visit(QuickInteger<uint8_t>{range, mask});
  if (size == 2) return visit(QuickInteger<uint16_t>{range, mask});
  if (size == 4) return visit(QuickInteger<uint32_t>{range, mask});
  return visit(QuickInteger<uint64_t>{range, mask});
}

}  // namespace tenvert
