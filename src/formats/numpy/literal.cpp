#include "formats/numpy/literal.h"

#include <fmt/format.h>
#include <utf8/checked.h>

#include <charconv>
#include <iterator>

#include "base/limits.h"
#include "base/text.h"
#include "findings/finding.h"

namespace tenvert::numpy {
namespace {

class LiteralParser {
 public:
  explicit LiteralParser(std::string_view text) : rest_(text) {}

  Literal parse_whole() {
    Literal literal = parse(0);
    if (!trim(rest_).empty()) fail("the end of the header");
    return literal;
  }

 private:
  using Type = Literal::Type;

  [[noreturn]] void fail(std::string_view expected) const {
    refuse(Rule::kCorrupt, {},
           fmt::format("the .npy header is damaged: expected {}, found {}", expected,
                       trim(rest_).empty() ? "its end" : quote(trim(rest_))),
           "save the array again with numpy.save");
  }

  bool take(std::string_view word) {
    while (!rest_.empty() && is_space(rest_[0])) rest_.remove_prefix(1);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  Literal parse(size_t depth) {
    if (depth > kMaxMessageDepth) refuse(Rule::kLimit, {}, "the .npy header is nested too deeply");
    if (take("{")) return parse_items(Type::kDict, "}", depth);
    if (take("[")) return parse_items(Type::kList, "]", depth);
    if (take("(")) return parse_items(Type::kTuple, ")", depth);
    if (take("True")) return {Type::kBool, 1};
    if (take("False")) return {Type::kBool, 0};
    if (take("'") || take("u'")) return parse_string('\'');
    if (take("\"") || take("u\"")) return parse_string('"');
    return parse_integer();
  }

  Literal parse_items(Type type, std::string_view close, size_t depth) {
    Literal literal = {type};
    while (!take(close)) {
      literal.items.push_back(parse(depth + 1));
      if (type == Type::kDict) {
        if (!take(":")) fail("':'");
        literal.items.push_back(parse(depth + 1));
      }
      if (take(",")) continue;
      if (!take(close)) fail(fmt::format("',' or '{}'", close));
      // Without a comma, parentheses only group.
      if (type == Type::kTuple && literal.items.size() == 1) return std::move(literal.items[0]);
      break;
    }
    return literal;
  }

  Literal parse_integer() {
    const bool negative = take("-");
    const int base = take("0x") ? 16 : 10;
    Literal literal = {Type::kInteger};
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), literal.number, base);
    if (error == std::errc::result_out_of_range) {
      refuse(Rule::kBadShape, {}, "a size in the .npy header does not fit 64 bits");
    }
    if (error != std::errc() || rest_[0] == '-') fail("a string, a whole number or a tuple");
    if (base == 10 && rest_[0] == '0' && literal.number != 0) fail("no leading zero");
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    take("L");  // Python 2's long
    if (negative) literal.number = -literal.number;
    return literal;
  }

  Literal parse_string(char close) {
    Literal literal = {Type::kString};
    while (rest_.size() > 1 && rest_[0] != close) {
      const char c = rest_[0];
      rest_.remove_prefix(1);
      if (c == '\\') {
        parse_escape(literal.text);
      } else {
        literal.text += c;
      }
    }
    if (!rest_.starts_with(close)) fail("a closing quote");
    rest_.remove_prefix(1);
    return literal;
  }

  // The escapes that Python's repr writes.
  void parse_escape(std::string& text) {
    constexpr std::string_view kLetters = "\\'\"nrt";
    constexpr std::string_view kFieldKinds = "\\'\"\n\r\t";
    if (const size_t simple = kLetters.find(rest_[0]); simple != std::string_view::npos) {
      text += kFieldKinds[simple];
      return rest_.remove_prefix(1);
    }
    const size_t form = std::string_view("xuU").find(rest_[0]);
    if (form == std::string_view::npos) fail("an escape");
    const std::string_view digits = rest_.substr(1, size_t{2} << form);
    const char* const end = digits.data() + digits.size();
    uint32_t code = 0;
    if (std::from_chars(digits.data(), end, code, 16).ptr != end) fail("an escape");
    try {
      utf8::append(code, std::back_inserter(text));
    } catch (const utf8::invalid_code_point&) {
      fail("a Unicode character");
    }
    rest_.remove_prefix(1 + digits.size());
  }

  std::string_view rest_;
};

}  // namespace

Literal parse_literal(std::string_view text) { return LiteralParser(text).parse_whole(); }

}  // namespace tenvert::numpy
