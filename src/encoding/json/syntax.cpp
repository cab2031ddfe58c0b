#include "encoding/json/syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "findings/pasted.h"

namespace tenvert {
namespace {

struct Explanation {
  std::string message;
  Hint help;
};

struct Habit {
  std::string_view starts_with;
  std::string_view message;
  std::string_view help;
};

constexpr std::string_view kComments = "JSON has no comments";
constexpr std::array kHabits = std::to_array<Habit>({
    {"//", kComments, "remove the comment"},
    {"/*", kComments, "remove the comment"},
    {"#", kComments, "remove the comment"},
    {"'", "JSON does not take single quotes",
     "use double quotes; in Python, write json.dumps(x) instead of print(x)"},
    {"b'", "this is Python's printed form of bytes, not JSON",
     "write the bytes themselves, or decode them first"},
    {"...", "'...' stands for values that were left out when the array was printed",
     "write all of them with json.dumps(x.tolist())"},
    {";", "JSON separates values with commas, not semicolons",
     "if the numbers have a decimal comma, write a point instead"},
    {"(", "JSON has no tuples", "use square brackets"},
    {"array(", "this is NumPy's printed form, not JSON", "write json.dumps(x.tolist())"},
    {"tensor(", "this is PyTorch's printed form, not JSON", "write json.dumps(x.tolist())"},
    {"np.", "this is NumPy's printed form, not JSON", "write json.dumps(x.tolist())"},
});

constexpr std::array kRespellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"true", "true"},
    {"false", "false"},
    {"none", "null"},
    {"null", "null"},
    {"nan", "NaN"},
    {"inf", "Infinity"},
    {"-inf", "-Infinity"},
    {"infinity", "Infinity"},
    {"-infinity", "-Infinity"},
});

std::string_view describe(Expected expected) {
  constexpr std::array<std::string_view, 6> kWords = {
      "a value", "',' or ']'", "a key in double quotes",
      "':'",     "',' or '}'", "the end of the text"};
  return kWords.at(static_cast<size_t>(expected));
}

std::optional<Explanation> explain_word(std::string_view word) {
  for (const auto& [folded, spelling] : kRespellings) {
    if (lowercase(word) == folded) {
      return Explanation{
          fmt::format("{} is not JSON, though Python or another language prints it", quote(word)),
          fmt::format("write {}", spelling)};
    }
  }
  const std::string_view digits = word.substr(word.starts_with('-') ? 1 : 0);
  if (digits.empty() || !(is_digit(digits[0]) || digits[0] == '.' || digits[0] == '+')) {
    return Explanation{fmt::format("{} is not a JSON value", quote(word)),
                       "put text in double quotes"};
  }
  std::string help = "write digits, an optional point with digits, and an optional exponent";
  if (digits.starts_with('+')) help = "leave out the plus sign";
  if (digits.starts_with('.')) help = "write a digit before the point, as in 0.5";
  if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) {
    help = "leave out the leading zero; if a comma before it is a decimal comma, write a point";
  }
  if (digits.ends_with('.') || digits.find(".e") != std::string_view::npos) {
    help = "write a digit after the point, as in 1.0";
  }
  return Explanation{fmt::format("{} is not a JSON number", quote(word)), help};
}

std::optional<Explanation> recognize(Bytes before, Bytes rest, Expected expected) {
  if (rest.empty()) {
    return Explanation{fmt::format("the text ends where {} is expected", describe(expected)),
                       "it is truncated, or a closing bracket is missing"};
  }
  for (const Habit& habit : kHabits) {
    if (rest.starts_with(habit.starts_with)) {
      return Explanation{std::string(habit.message), std::string(habit.help)};
    }
  }
  if (trim(before).ends_with(',') && (rest[0] == ']' || rest[0] == '}')) {
    return Explanation{fmt::format("JSON does not take a trailing comma before '{}'", rest[0]),
                       "remove the comma"};
  }
  const std::string_view word = word_at(rest, 0);
  if (expected == Expected::kKey && !word.empty()) {
    if (is_digit(word[0]) && before.ends_with(',')) {
      return Explanation{"JSON does not take a decimal comma", "write a point, as in 1.5"};
    }
    return Explanation{fmt::format("the key {} is not in quotes", quote(word)),
                       "put it in double quotes"};
  }
  const bool is_value =
      is_number_token(word) || word == "true" || word == "false" || word == "null";
  if (!word.empty() && !is_value && expected != Expected::kEnd) return explain_word(word);
  const bool starts_value = is_value || rest[0] == '"' || rest[0] == '[' || rest[0] == '{';
  if (starts_value && (expected == Expected::kNextItem || expected == Expected::kNextMember)) {
    return Explanation{"a comma is missing before this value", "add the comma"};
  }
  return std::nullopt;
}

}  // namespace

Finding explain_syntax(Bytes text, size_t offset, Expected expected) {
  if (auto pasted = explain_pasted(text, offset, "JSON")) return std::move(*pasted);
  const Bytes rest = text.substr(offset);
  auto explanation = recognize(text.substr(0, offset), rest, expected);
  if (!explanation) {
    size_t length = std::max<size_t>(word_at(rest, 0).size(), 1);
    while (length < rest.size() && is_utf8_continuation(rest[length])) ++length;
    explanation = {
        fmt::format("expected {}, found {}", describe(expected), quote(rest.substr(0, length))),
        ""};
  }
  // The end of a file is best shown on its last line of content.
  if (rest.empty()) offset = text.find_last_not_of(" \n\r\t") + 1;
  return {Rule::kSyntax, Severity::kError, {"", offset}, explanation->message, explanation->help};
}

bool has_misplaced_comma(const Findings& findings, Bytes text) {
  return std::ranges::any_of(findings.all(), [&](const Finding& finding) {
    const size_t at = finding.place.offset.value_or(text.size());
    if (finding.rule != Rule::kSyntax || at >= text.size()) return false;
    const Bytes before = trim(text.substr(0, at));
    if (text[at] == ']' || text[at] == ',') return before.ends_with(',') || before.ends_with('[');
    return !before.empty() && is_digit(before.back()) && is_number_token(word_at(text, at));
  });
}

Finding explain_bad_string(Bytes text, size_t start, size_t offset) {
  const auto fault = [&](std::string message, Hint help) {
    return Finding{
        Rule::kSyntax, Severity::kError, {"", offset}, std::move(message), std::move(help)};
  };
  const char last = text[offset];
  if (last == '\n' || last == '\r') {
    return fault("the string is not closed on its line",
                 "add the closing quote, or write a line break as \\n");
  }
  if (offset + 1 == text.size() && (last != '"' || offset == start || text[offset - 1] == '\\')) {
    return fault("the text ends inside a string", "it is truncated, or a closing quote is missing");
  }
  if (text[offset - (offset > start ? 1 : 0)] != '\\' &&
      !is_utf8(text.substr(start, offset + 1 - start))) {
    return fault("the string is not UTF-8",
                 "save the file as UTF-8, not as Latin-1 or a Windows code page");
  }
  if (is_control(last)) {
    return fault("the string holds a control character",
                 last == '\t' ? "write a tab as \\t"
                              : fmt::format("write it as \\u{:04x}", static_cast<int>(last)));
  }
  return fault(
      "the string has a bad escape",
      "write a backslash as \\\\; \\u takes four hex digits, and a surrogate needs its pair");
}

}  // namespace tenvert
