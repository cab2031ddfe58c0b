#include "cli/parser.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "base/overloaded.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "formats/table.h"
#include "ops/edit/resample.h"
#include "report/validation.h"
#include "servers/rules.h"

namespace tenvert {
namespace {

bool may_name(const Binding& option, std::string_view word) {
  return word.starts_with(option.long_name()) ||
         (!option.short_name().empty() && word.starts_with(option.short_name()));
}

const std::string& only_value(const Binding& option, const Texts& given) {
  if (given.size() == 1) return given[0];
  throw UsageError(fmt::format("{} is given {} times", option.long_name(), given.size()),
                   std::string(option.if_repeated));
}

void store_text(const Binding& option, const Texts& given, Text& target) {
  if (option.placeholder.empty()) {
    target = given.back() == "true" ? "" : given.back();
    return;
  }
  const std::string& text = only_value(option, given);
  if (option.is_choice) {
    const auto choices = choices_for(option.placeholder);
    if (std::ranges::count(choices, text) == 0) {
      throw UsageError(fmt::format("{} does not take {}", option.long_name(), quote(text)),
                       suggest(text, choices));
    }
  }
  target = text;
}

template <class Value>
Value converted(const Binding& option, const CLI::Option& parsed, std::string_view wanted) {
  try {
    return parsed.as<Value>();
  } catch (const CLI::ConversionError&) {
    throw UsageError(fmt::format("{} takes {}, found {}", option.long_name(), wanted,
                                 quote(parsed.results().back())));
  }
}

template <class Number>
Number number_of(const Binding& option, const CLI::Option& parsed) {
  const std::string& text = only_value(option, parsed.results());
  if (text.starts_with('-') || lowercase(text) == "nan")
    throw UsageError(fmt::format("{} cannot be {}", option.long_name(), quote(text)),
                     "give 0 or more");
  return converted<Number>(
      option, parsed,
      std::is_integral_v<Number> ? "a whole number" : "a number such as 0.5 or 1e-6");
}

void store(const Binding& option, const CLI::Option& parsed) {
  std::visit(Overloaded{[&](Text* text) { store_text(option, parsed.results(), *text); },
                        [&](Texts* texts) { *texts = parsed.results(); }, [](TypedOptions*) {},
                        [&](bool* flag) { *flag = converted<bool>(option, parsed, "no value"); },
                        [&]<class Number>(Number* number) {
                          *number = number_of<Number>(option, parsed);
                        }},
             option.target);
}

[[noreturn]] void reject_missing_value(const Bindings& bindings, std::string_view last_word) {
  const std::string_view name = last_word.substr(0, last_word.find('='));
  const auto option = std::ranges::find_if(bindings.options, [&](const Binding& each) {
    return name == each.long_name() || name == each.short_name();
  });
  throw UsageError(fmt::format("{} needs a value after it", name),
                   option == bindings.options.end()
                       ? ""
                       : fmt::format("{} {}: {}", name, option->placeholder, option->description));
}

}  // namespace

std::vector<std::string_view> choices_for(std::string_view placeholder) {
  std::vector<std::string_view> names;
  const auto collect = [&](const auto& table, auto name) {
    std::ranges::transform(table, std::back_inserter(names), name);
  };
  if (placeholder == "FORMAT") names = format_names();
  if (placeholder == "DTYPE") collect(all_dtypes(), &DTypeInfo::name);
  if (placeholder == "RULE") collect(all_rules(), &RuleInfo::id);
  if (placeholder == "REPORT") collect(all_report_formats(), &ReportFormat::name);
  if (placeholder == "SERVER") collect(all_servers(), &Server::name);
  if (placeholder == "FILTER") names.assign(kFilterNames.begin(), kFilterNames.end());
  if (placeholder == "WHEN") names = {"auto", "always", "never"};
  if (placeholder == "YES|NO") names = {"yes", "no"};
  if (placeholder == "ACTION") names = {"skip", "keep"};
  if (placeholder == "SIDE") names = {"input", "output"};
  if (placeholder == "CALL") names = {"predict", "classify", "regress"};
  if (placeholder == "PAIRING") names = {"names", "values"};
  if (placeholder == "FORM") names = {"raw", "typed"};
  if (placeholder == "SHELL") names = {"bash", "zsh", "fish", "man", "markdown"};
  return names;
}

Texts parse_words(const Bindings& bindings, const Texts& words) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  if (const auto& operand = bindings.operand)
    app.add_option(std::string(operand->placeholder), *std::get<Texts*>(operand->target));
  // To define all options in CLI11 would take longer than to convert a small file.
  std::vector<std::pair<const Binding*, const CLI::Option*>> defined;
  for (const Binding& option : bindings.options) {
    if (std::ranges::none_of(words, std::bind_front(may_name, option))) continue;
    const std::string names(option.names);
    defined.emplace_back(&option, option.placeholder.empty() ? app.add_flag(names)->take_last()
                                                             : app.add_option(names)->take_all());
  }
  try {
    app.parse(Texts(words.rbegin(), words.rend()));
  } catch (const CLI::ArgumentMismatch&) {
    reject_missing_value(bindings, words.back());
  }
  for (const auto& [option, parsed] : defined) {
    if (parsed->count() > 0) store(*option, *parsed);
  }
  std::map<const CLI::Option*, size_t> taken;
  for (const CLI::Option* const parsed : app.parse_order()) {
    const auto known = std::ranges::find(defined, parsed, &decltype(defined)::value_type::second);
    const auto* const target =
        known != defined.end() ? std::get_if<TypedOptions*>(&known->first->target) : nullptr;
    if (target == nullptr) continue;
    const std::string& value = parsed->results().at(taken[parsed]++);
    if (!known->first->placeholder.empty() || converted<bool>(*known->first, *parsed, "no value"))
      (*target)->push_back({known->first->long_name(), value});
  }
  Texts rest = app.remaining();
  std::erase(rest, "--");
  return rest;
}

void Parser::add(Binding option) const {
  option.heading = bindings_.heading;
  bindings_.options.push_back(option);
}

void Parser::heading(const char* text) const { bindings_.heading = text; }

void Parser::operands(Texts& target, const char* placeholder, const char* description,
                      Count count) const {
  bindings_.operand = {"", placeholder, description, "", &target};
  bindings_.count = count;
}

void Parser::value(const char* name, Text& target, const char* placeholder, const char* description,
                   std::string_view if_repeated) const {
  add({name, placeholder, description, "", &target, false, if_repeated});
}

void Parser::value(const char* name, Texts& target, const char* placeholder,
                   const char* description) const {
  add({name, placeholder, description, "", &target});
}

void Parser::in_order(const char* name, TypedOptions& target, const char* placeholder,
                      const char* description) const {
  add({name, placeholder, description, "", &target});
}

void Parser::choice(const char* name, Text& target, const char* placeholder,
                    const char* description) const {
  add({name, placeholder, description, "", &target, true});
}

void Parser::number(const char* name, uint64_t& target, const char* description) const {
  add({name, "N", description, "", &target});
}

void Parser::number(const char* name, double& target, const char* description) const {
  add({name, "X", description, "", &target});
}

void Parser::flag(const char* name, bool& target, const char* description) const {
  add({name, "", description, "", &target});
}

void Parser::flag(const char* name, Text& target, const char* description) const {
  add({name, "", description, "", &target});
}

}  // namespace tenvert
