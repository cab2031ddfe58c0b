#include "encoding/yaml/scalar.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include "base/text.h"
#include "encoding/json/writer.h"
#include "findings/finding.h"

namespace tenvert {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

bool is_run(std::string_view text, std::string_view prefix, std::string_view alphabet) {
  return text.starts_with(prefix) && text.size() > prefix.size() &&
         text.find_first_not_of(alphabet, prefix.size()) == std::string_view::npos;
}

std::string_view without_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

std::optional<std::string> decimal_number(std::string_view text) {
  std::string_view rest = without_sign(text);
  std::string_view whole = take_digits(rest);
  const bool has_point = rest.starts_with('.');
  if (has_point) rest.remove_prefix(1);
  const std::string_view fraction = take_digits(rest);
  if (whole.empty() && fraction.empty()) return std::nullopt;
  const bool has_exponent = rest.starts_with('e') || rest.starts_with('E');
  if (has_exponent ? !is_run(without_sign(rest.substr(1)), "", kDigits) : !rest.empty()) {
    return std::nullopt;
  }
  while (whole.starts_with('0')) whole.remove_prefix(1);
  std::string json = text.starts_with('-') ? "-" : "";
  json += whole.empty() ? "0" : whole;
  if (has_point) json.append(".").append(fraction.empty() ? "0" : fraction);
  return json += rest;
}

std::optional<std::string> number_of(const YamlScalar& scalar) {
  const std::string_view text = scalar.text;
  if (is_one_of(text, {".nan", ".NaN", ".NAN"})) return "NaN";
  if (is_one_of(without_sign(text), {".inf", ".Inf", ".INF"})) {
    return text.starts_with('-') ? "-Infinity" : "Infinity";
  }
  if (!is_run(text, "0x", kHexDigits)) return decimal_number(text);
  uint64_t value = 0;
  if (std::from_chars(text.data() + 2, text.data() + text.size(), value, 16).ec != std::errc()) {
    refuse(Rule::kValueType, {"", scalar.offset}, quote(text) + " has more than 64 bits",
           "write it in decimal, or put it in quotes if it is text");
  }
  return std::to_string(value);
}

// 1:30, which is 90 in YAML 1.1.
bool is_base_60(std::string_view text) {
  if (take_digits(text).empty() || !text.starts_with(':')) return false;
  while (text.starts_with(':')) {
    text.remove_prefix(1);
    const std::string_view part = take_digits(text);
    if (part.empty() || part.size() > 2 || (part.size() == 2 && part[0] > '5')) return false;
  }
  return text.empty() || text == "." || is_run(text, ".", kDigits);
}

// Why the versions of YAML read this number differently, or "".
std::string_view disputed_number(std::string_view text) {
  const std::string_view digits = without_sign(text);
  if (digits.empty() || !(is_digit(digits[0]) || digits[0] == '.')) return "";
  if (is_run(digits, "0", kDigits)) {
    const bool is_same_in_octal = to_integer<size_t>(digits).value_or(8) < 8;
    return is_same_in_octal ? "" : "has a leading zero, which means octal in YAML 1.1 only";
  }
  if (is_run(text, "0o", "01234567")) return "is text in YAML 1.1 and a number in YAML 1.2";
  std::string bare(digits);
  const bool has_underscores = std::erase(bare, '_') > 0;
  const bool is_old_number = is_run(bare, "0b", "01") || is_base_60(bare) ||
                             (has_underscores && decimal_number(bare)) ||
                             (bare != text && is_run(bare, "0x", kHexDigits));
  return is_old_number ? "is a number in YAML 1.1 and text in YAML 1.2" : "";
}

std::optional<std::string> old_boolean(std::string_view text) {
  if (is_one_of(text, {"yes", "Yes", "YES", "on", "On", "ON"})) return "true";
  if (is_one_of(text, {"no", "No", "NO", "off", "Off", "OFF"})) return "false";
  return std::nullopt;
}

std::optional<std::string> boolean_of(std::string_view text) {
  if (is_one_of(text, {"true", "True", "TRUE"})) return "true";
  if (is_one_of(text, {"false", "False", "FALSE"})) return "false";
  return std::nullopt;
}

bool is_null_word(std::string_view text) {
  return is_one_of(text, {"", "~", "null", "Null", "NULL"});
}

std::optional<std::string> undisputed_number(const YamlScalar& scalar) {
  if (const std::string_view why = disputed_number(scalar.text); !why.empty()) {
    refuse(Rule::kValueType, {"", scalar.offset}, fmt::format("{} {}", quote(scalar.text), why),
           "write a plain decimal number, or put it in quotes if it is text");
  }
  return number_of(scalar);
}

std::string resolve_plain(const YamlScalar& scalar) {
  if (auto number = undisputed_number(scalar)) return *std::move(number);
  if (is_null_word(scalar.text)) return "null";
  if (auto boolean = boolean_of(scalar.text)) return *std::move(boolean);
  if (const auto boolean = old_boolean(scalar.text)) {
    refuse(Rule::kValueType, {"", scalar.offset},
           fmt::format("{} is {} in YAML 1.1 and text in YAML 1.2", quote(scalar.text), *boolean),
           fmt::format("write {}, or put it in quotes if it is text", *boolean));
  }
  return text_as_json(scalar.text);
}

// Nothing if the text does not fit its tag.
std::optional<std::string> resolve_tagged(const YamlScalar& scalar) {
  const auto& [text, tag, is_plain, offset] = scalar;
  if (is_one_of(tag, {"!", "!!str", "!!timestamp"})) return text_as_json(text);
  if (tag == "!!null") return is_null_word(text) ? std::optional("null") : std::nullopt;
  if (tag == "!!bool") return boolean_of(text) ? boolean_of(text) : old_boolean(text);
  if (tag == "!!binary") {
    std::string packed(text);
    std::erase_if(packed, is_space);
    if (!base64_decode(packed)) return std::nullopt;
    return R"({"b64":)" + text_as_json(packed) + '}';
  }
  if (tag != "!!int" && tag != "!!float") refuse_tag(tag, offset);
  auto number = undisputed_number(scalar);
  const bool is_integer = number && is_run(without_sign(*number), "", kDigits);
  if (tag == "!!int") return is_integer ? number : std::nullopt;
  return is_integer ? *number + ".0" : number;
}

}  // namespace

std::string text_as_json(std::string_view text) {
  return json_text([&](JsonWriter& json) { json.string(text); });
}

void refuse_tag(std::string_view tag, size_t offset) {
  refuse(Rule::kValueType, {"", offset},
         fmt::format("a value with the tag {} has no JSON form", quote(tag)),
         "remove the tag; in Python, write yaml.safe_dump(x.tolist())");
}

std::string scalar_as_json(const YamlScalar& scalar) {
  if (scalar.tag.empty()) {
    return scalar.is_plain ? resolve_plain(scalar) : text_as_json(scalar.text);
  }
  if (auto json = resolve_tagged(scalar)) return *std::move(json);
  refuse(Rule::kValueType, {"", scalar.offset},
         fmt::format("{} does not fit its tag {}", quote(scalar.text), scalar.tag),
         "correct the value, or remove the tag");
}

}  // namespace tenvert
