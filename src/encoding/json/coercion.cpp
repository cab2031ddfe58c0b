#include "encoding/json/coercion.h"

#include <absl/strings/numbers.h>

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <string>

#include "base/bytes.h"
#include "encoding/json/number_token.h"
#include "encoding/json/number_writer.h"

namespace tenvert {
namespace {

struct Coercion {
  std::optional<Topic> topic;
  Rule rule = Rule::kValueType;
};

constexpr Coercion kOfNoUse;
constexpr Coercion kBeyondRange = {std::nullopt, Rule::kValueRange};

// Python's int() and float() allow space around a number, and one _ between digits.
std::string python_number(std::string_view quoted) {
  const std::string_view text = trim(quoted);
  std::string digits;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_separator = text[i] == '_' && i > 0 && i + 1 < text.size() &&
                              is_digit(text[i - 1]) && is_digit(text[i + 1]);
    if (!is_separator) digits += text[i];
  }
  return digits;
}

std::optional<double> python_float(std::string_view text) {
  double value = 0;
  const bool is_decimal = text.find_first_of("xX(") == std::string_view::npos;
  return is_decimal && absl::SimpleAtod({text.data(), text.size()}, &value) ? std::optional(value)
                                                                            : std::nullopt;
}

std::optional<Coercion> coerce_to_bool(const JsonValue& token, char* out) {
  const bool is_number = token.kind() == JsonKind::kNumber;
  const bool is_true = token.kind() == JsonKind::kBool ? token.text() == "true"
                       : is_number                     ? python_float(token.text()) != 0.0
                       : token.is_string()             ? !token.text().empty()
                                                       : !token.members().empty();
  *out = static_cast<char>(is_true);
  if (token.kind() == JsonKind::kBool) return std::nullopt;
  const bool is_bit = is_number && (token.text() == "0" || token.text() == "1");
  return Coercion{is_bit ? Topic::kBitAsBool : Topic::kOtherAsBool};
}

// The servers in C++ read a wider integer, int32 or one of 64 bits, and keep its low bits.
Coercion wrap(std::string_view text, DType dtype, char* out) {
  std::array<char, 8> bits{};
  const auto wraps_from = [&](DType wider) {
    return item_size(dtype) < item_size(wider) && !convert_token(text, false, wider, bits.data());
  };
  const bool is_signed = kind_of(dtype) == Kind::kSigned;
  const bool from_32 = wraps_from(DType::kInt32);
  const bool from_64 = (is_signed || !text.starts_with('-')) &&
                       wraps_from(is_signed ? DType::kInt64 : DType::kUint64);
  if (!from_32 && !from_64) return kBeyondRange;
  std::memcpy(out, bits.data(), item_size(dtype));
  return {!from_32  ? Topic::kWideInteger
          : from_64 ? Topic::kNarrowInteger
                    : Topic::kNegativeUnsigned,
          Rule::kValueRange};
}

Coercion coerce_text_to_integer(std::string_view quoted, DType dtype, char* out) {
  std::string text = python_number(quoted);
  const size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  if (text.size() == sign || text.find_first_not_of("0123456789", sign) != std::string::npos)
    return kOfNoUse;
  text = (text[0] == '-' ? "-" : "") +
         text.substr(std::min(text.find_first_not_of('0', sign), text.size() - 1));
  return convert_token(text, false, dtype, out) ? kBeyondRange : Coercion{Topic::kQuotedNumber};
}

std::optional<Coercion> coerce_to_integer(const JsonValue& token, DType dtype, char* out) {
  const std::string_view text = token.text();
  if (token.is_null()) return Coercion{Topic::kNullInteger};
  if (token.is_string()) return coerce_text_to_integer(text, dtype, out);
  const auto remark = convert_token(text, false, dtype, out);
  if (!remark) return std::nullopt;
  if (is_integer_token(text)) return wrap(text, dtype, out);
  const double value = python_float(text).value_or(0);
  if (!std::isfinite(value)) return kOfNoUse;
  // Past 2^53, the double on the way may be another integer than the text.
  if (remark == Remark::kWholeFloat && std::fabs(value) < 0x1p53)
    return Coercion{Topic::kWholeFloat, Rule::kNonstandardJson};
  if (convert_token(fmt::format("{:.0f}", std::trunc(value)), false, dtype, out))
    return kBeyondRange;
  return Coercion{Topic::kOtherAsNumber};
}

std::optional<Coercion> coerce_to_float(const JsonValue& token, DType dtype, char* out) {
  if (token.is_null()) {
    convert_token("NaN", false, dtype, out);
    return Coercion{Topic::kNullFloat};
  }
  if (!token.is_string() && convert_token(token.text(), false, dtype, out) != Remark::kOutOfRange)
    return std::nullopt;
  const auto value = python_float(python_number(token.text()));
  if (!value) return kOfNoUse;
  const std::string_view infinity = *value < 0 ? "-Infinity" : "Infinity";
  if (!token.is_string()) {
    if (std::isinf(*value) && is_integer_token(token.text())) return kBeyondRange;
    convert_token(infinity, false, dtype, out);
    return Coercion{std::isinf(*value) ? Topic::kDoubleOverflow : Topic::kFloatOverflow,
                    Rule::kValueRange};
  }
  const std::string text = std::isinf(*value) ? std::string(infinity) : format_float(*value);
  if (convert_token(text, false, dtype, out) == Remark::kOutOfRange)
    convert_token(infinity, false, dtype, out);
  return Coercion{Topic::kQuotedNumber};
}

std::optional<Coercion> coerce_token(const JsonValue& token, DType dtype, char* out) {
  if (dtype == DType::kBool) return coerce_to_bool(token, out);
  if (!token.is_scalar()) return kOfNoUse;
  if (token.kind() == JsonKind::kBool) {
    convert_token(token.text() == "true" ? "1" : "0", false, dtype, out);
    return Coercion{Topic::kOtherAsNumber};
  }
  return is_float(dtype) ? coerce_to_float(token, dtype, out)
                         : coerce_to_integer(token, dtype, out);
}

}  // namespace

void Coercions::note(const Coerced& value) {
  const auto alike = std::ranges::find_if(kinds_, [&](const Coerced& kind) {
    return kind.topic == value.topic && kind.rule == value.rule;
  });
  if (alike == kinds_.end()) return kinds_.push_back(value);
  ++alike->count;
}

void for_each_token(std::span<const JsonValue> cells,
                    const std::function<void(const JsonValue&, size_t position)>& visit) {
  size_t position = 0;
  for (const JsonValue& cell : cells) {
    if (!cell.is_run()) {
      visit(cell, position++);
      continue;
    }
    const Bytes text = cell.run().text;
    for (size_t at = 0; at < text.size(); ++at) {
      const std::string_view word = word_at(text, at);
      if (word.empty()) continue;
      const JsonKind kind = word == "null"                      ? JsonKind::kNull
                            : word == "true" || word == "false" ? JsonKind::kBool
                                                                : JsonKind::kNumber;
      visit(JsonValue(kind, cell.offset() + at, word.data(), word.size()), position++);
      at += word.size();
    }
  }
}

Coercions coerce(std::span<const JsonValue> cells, DType dtype, char* out) {
  Coercions found;
  const size_t size = item_size(dtype);
  for_each_token(cells, [&](const JsonValue& token, size_t position) {
    if (const auto coercion = coerce_token(token, dtype, out + position * size))
      found.note({coercion->topic, coercion->rule, token, position});
  });
  return found;
}

}  // namespace tenvert
