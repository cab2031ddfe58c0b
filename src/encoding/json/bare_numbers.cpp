#include "encoding/json/bare_numbers.h"

#include <fmt/format.h>

#include "base/text.h"
#include "encoding/json/number_token.h"

namespace tenvert {

bool BareNumberCheck::is_needed() const {
  const Verdicts& verdicts = judge.verdicts;
  return verdicts.refuses(non_finite) || verdicts.refuses(Topic::kShortNonFinite) ||
         verdicts.answer(Topic::kLargeInteger) == Answer::kChanges;
}

void BareNumberCheck::check_number(std::string_view word, size_t offset) const {
  const Place place = {"", offset};
  if (word.find_first_of("NI") != std::string_view::npos) {
    const std::string what = fmt::format("a bare {} in this JSON", word);
    const Hint help("send a finite number, or the gRPC message of {}", other_encoding);
    if (judge.report(non_finite, Rule::kServerRejects, place, what, help) &&
        (word.ends_with("Inf") || word == "-NaN")) {
      judge.report(Topic::kShortNonFinite, Rule::kServerRejects, place, what,
                   "write NaN, Infinity or -Infinity");
    }
    return;
  }
  double value = 0;
  const auto remark = convert_token(word, false, DType::kFloat64, reinterpret_cast<char*>(&value));
  if (remark == Remark::kOutOfRange) {
    // A parser without NaN has no infinity to round such a number to.
    judge.report(non_finite, Rule::kValueRange, place, quote(word) + ", which no double holds");
  } else if (remark == Remark::kRoundedInteger) {
    judge.report(Topic::kLargeInteger, Rule::kLossy, place, "the integer " + quote(word),
                 "send it as a string, or use :rawPredict", "",
                 fmt::format("the model sees {:.0f}", value));
  }
}

size_t BareNumberCheck::check_value(Bytes text, size_t begin) const {
  constexpr size_t kExactDigits = 15;
  size_t depth = 0;
  size_t at = begin;
  do {
    const char c = text[at];
    if (is_word_character(c)) {
      const size_t start = at;
      bool has_point = false;
      bool has_letter = false;
      for (; at < text.size() && is_word_character(text[at]); ++at) {
        has_point = has_point || text[at] == '.';
        has_letter = has_letter || text[at] > '9';
      }
      const std::string_view word = text.substr(start, at - start);
      if ((has_letter || (!has_point && word.size() > kExactDigits)) && is_number_token(word))
        check_number(word, start);
      continue;
    }
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
    }
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    ++at;
  } while (depth > 0 && at < text.size());
  return at;
}

}  // namespace tenvert
