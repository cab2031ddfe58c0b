#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tenvert {

using Text = std::optional<std::string>;
using Texts = std::vector<std::string>;

// Options that share a list of TypedOption keep the order in which they were typed.
struct TypedOption {
  std::string_view name;  // the long name
  std::string value;
};
using TypedOptions = std::vector<TypedOption>;

inline constexpr std::string_view kKeepOne = "it takes one value, so keep one";

// An option or an operand, and where its value goes.
struct Binding {
  std::string_view names;        // "-o,--output"; a leading ! makes a flag clear its target
  std::string_view placeholder;  // empty for a flag
  std::string_view description;
  std::string_view heading;
  std::variant<Text*, Texts*, uint64_t*, double*, bool*, TypedOptions*> target;
  bool is_choice = false;
  std::string_view if_repeated = kKeepOne;  // the hint if a single value is given twice

  std::string_view long_name() const { return names.substr(names.find("--")); }
  std::string_view short_name() const { return names.substr(0, names[2] == ',' ? 2 : 0); }
};

struct Bindings;

// Declares a command's options. Declaring only records them, so a run pays only for those given.
class Parser {
 public:
  enum class Count { kAny, kOneOrMore, kOne, kTwo };

  explicit Parser(Bindings& bindings) : bindings_(bindings) {}

  // Sets the heading under which help lists the options that follow.
  void heading(const char* text) const;
  void operands(Texts& target, const char* placeholder, const char* description,
                Count count = Count::kOneOrMore) const;
  // A placeholder such as FORMAT names the list that completions offer.
  void value(const char* name, Text& target, const char* placeholder, const char* description,
             std::string_view if_repeated = kKeepOne) const;
  void value(const char* name, Texts& target, const char* placeholder,
             const char* description) const;
  // An empty placeholder makes a flag.
  void in_order(const char* name, TypedOptions& target, const char* placeholder,
                const char* description) const;
  // Like value(), but the value must be in the placeholder's list of choices.
  void choice(const char* name, Text& target, const char* placeholder,
              const char* description) const;
  // The number must not be negative.
  void number(const char* name, uint64_t& target, const char* description) const;
  void number(const char* name, double& target, const char* description) const;
  void flag(const char* name, bool& target, const char* description) const;
  // A flag that may have a value after an equals sign. Without a value, the target gets empty text.
  void flag(const char* name, Text& target, const char* description) const;

  void json(bool& target) const {
    heading("Report");
    flag("--json", target, "Print one JSON object a line");
  }

 private:
  void add(Binding option) const;

  Bindings& bindings_;
};

struct Bindings {
  std::optional<Binding> operand;
  Parser::Count count = Parser::Count::kAny;
  std::vector<Binding> options;
  std::string_view heading;  // of the next option
};

std::vector<std::string_view> choices_for(std::string_view placeholder);

// Fills the targets, and returns the words that are left over. Throws UsageError.
Texts parse_words(const Bindings& bindings, const Texts& words);

}  // namespace tenvert
