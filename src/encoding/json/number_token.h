#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "tensor/dtype.h"

// JSON's grammar for one number, and its exact value in any dtype. This is the careful path; the
// common forms have quicker ones in number_reader.cpp.
namespace tenvert {

constexpr bool is_word_character(char c) {
  return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '.' || c == '-' ||
         c == '+' || c == '_';
}

inline std::string_view word_at(std::string_view text, size_t at) {
  size_t end = at;
  while (end < text.size() && is_word_character(text[end])) ++end;
  return text.substr(at, end - at);
}

// Whether a bare word is a number: JSON's own, or NaN or Infinity as servers write them.
bool is_number_token(std::string_view word);
bool is_integer_token(std::string_view word);

// What there is to say about a token. A value is stored unless it is one of the first four.
enum class Remark : uint8_t {
  kNull,
  kWrongType,
  kFraction,
  kOutOfRange,
  kQuoted,
  kBareNonFinite,
  kWholeFloat,      // 1.0 or 1e2 for an integer
  kRoundedInteger,  // an integer that float64 does not hold
};
inline constexpr size_t kRemarkCount = 8;

// Writes the value of `token`, rounded once, as one element of `dtype`, or else zero.
std::optional<Remark> convert_token(std::string_view token, bool quoted, DType dtype, char* out);

}  // namespace tenvert
