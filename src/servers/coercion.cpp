#include "servers/coercion.h"

#include <absl/strings/numbers.h>

#include <cmath>
#include <cstring>

#include "base/bytes.h"
#include "encoding/json/number_token.h"
#include "encoding/json/number_writer.h"

namespace tenvert {
namespace {

constexpr std::string_view kSendInteger = "send an integer, with no quotes, point or exponent";
constexpr std::string_view kSendNumber = "send a number, with no quotes";
constexpr Coercion kBeyondRange = {std::nullopt, "", Rule::kValueRange};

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

// Returns whether the dtype holds it, once the fraction is cut off.
bool store_truncated(double value, DType dtype, char* out) {
  const IntegerRange range = integer_range(dtype);
  const double whole = std::trunc(value);
  if (!(whole >= static_cast<double>(range.min) && whole < static_cast<double>(range.max) + 1))
    return false;
  const uint64_t bits =
      whole < 0 ? static_cast<uint64_t>(static_cast<int64_t>(whole)) : static_cast<uint64_t>(whole);
  std::memcpy(out, &bits, item_size(dtype));
  return true;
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
  return Coercion{is_bit ? Topic::kBitAsBool : Topic::kOtherAsBool, "send true or false"};
}

// The servers in C++ read a wider integer, and keep its low bits.
Coercion wrap(const Server& server, std::string_view text, DType dtype, char* out) {
  const bool is_tf = server.id == ServerId::kTfServing;
  const DType wider = is_tf                             ? DType::kInt32
                      : kind_of(dtype) == Kind::kSigned ? DType::kInt64
                                                        : DType::kUint64;
  std::array<char, 8> bits{};
  if (item_size(dtype) >= item_size(wider) || convert_token(text, false, wider, bits.data()))
    return kBeyondRange;
  std::memcpy(out, bits.data(), item_size(dtype));
  return {Topic::kNarrowInteger, "", Rule::kValueRange};
}

Coercion coerce_text_to_integer(std::string_view quoted, DType dtype, char* out) {
  std::string text = python_number(quoted);
  const size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  if (text.size() == sign || text.find_first_not_of("0123456789", sign) != std::string::npos)
    return {std::nullopt, kSendInteger};
  text = (text[0] == '-' ? "-" : "") +
         text.substr(std::min(text.find_first_not_of('0', sign), text.size() - 1));
  return convert_token(text, false, dtype, out) ? kBeyondRange
                                                : Coercion{Topic::kQuotedNumber, kSendInteger};
}

std::optional<Coercion> coerce_to_integer(const Server& server, const JsonValue& token, DType dtype,
                                          char* out) {
  const std::string_view text = token.text();
  if (token.is_null()) return Coercion{Topic::kNullInteger, kSendInteger};
  if (token.is_string()) return coerce_text_to_integer(text, dtype, out);
  if (is_integer_token(text)) {
    if (!convert_token(text, false, dtype, out)) return std::nullopt;
    return wrap(server, text, dtype, out);
  }
  const double value = python_float(text).value_or(0);
  if (!std::isfinite(value)) return Coercion{std::nullopt, kSendInteger};
  if (!store_truncated(value, dtype, out)) return kBeyondRange;
  // Past 2^53, the double on the way may be another integer than the text.
  const bool is_exact = value == std::trunc(value) && std::fabs(value) < 0x1p53;
  return Coercion{is_exact ? Topic::kWholeFloat : Topic::kOtherAsNumber, kSendInteger};
}

std::optional<Coercion> coerce_to_float(const Server& server, const JsonValue& token, DType dtype,
                                        char* out) {
  if (token.is_null()) {
    convert_token("NaN", false, dtype, out);
    return Coercion{Topic::kNullFloat, "send the number itself"};
  }
  if (!token.is_string() && convert_token(token.text(), false, dtype, out) != Remark::kOutOfRange)
    return std::nullopt;
  const auto value = python_float(python_number(token.text()));
  if (!value) return Coercion{std::nullopt, kSendNumber};
  const std::string_view infinity = *value < 0 ? "-Infinity" : "Infinity";
  if (!token.is_string()) {
    if (std::isinf(*value) && (!server.is_python() || is_integer_token(token.text())))
      return kBeyondRange;
    convert_token(infinity, false, dtype, out);
    return Coercion{Topic::kFloatOverflow, "", Rule::kValueRange};
  }
  const std::string text = std::isinf(*value) ? std::string(infinity) : format_float(*value);
  if (convert_token(text, false, dtype, out) == Remark::kOutOfRange)
    convert_token(infinity, false, dtype, out);
  return Coercion{Topic::kQuotedNumber, kSendNumber};
}

}  // namespace

std::optional<Coercion> coerce(const Server& server, const JsonValue& token, DType dtype,
                               char* out) {
  if (dtype == DType::kBool) return coerce_to_bool(token, out);
  const std::string_view help = is_float(dtype) ? kSendNumber : kSendInteger;
  if (!token.is_scalar()) return Coercion{std::nullopt, help};
  if (token.kind() == JsonKind::kBool) {
    convert_token(token.text() == "true" ? "1" : "0", false, dtype, out);
    return Coercion{Topic::kOtherAsNumber, help};
  }
  return is_float(dtype) ? coerce_to_float(server, token, dtype, out)
                         : coerce_to_integer(server, token, dtype, out);
}

}  // namespace tenvert
