#include "cli/command.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <array>
#include <cmath>
#include <new>

#include "base/text.h"
#include "cli/catalog.h"
#include "cli/console.h"
#include "formats/table.h"
#include "report/validation.h"
#include "servers/rules.h"

namespace tenvert {
namespace {

// An option's placeholder names the list that its values come from.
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
  if (placeholder == "WHEN") names = {"auto", "always", "never"};
  if (placeholder == "YES|NO") names = {"yes", "no"};
  if (placeholder == "SIDE") names = {"input", "output"};
  if (placeholder == "CALL") names = {"predict", "classify", "regress"};
  if (placeholder == "FORM") names = {"raw", "typed"};
  if (placeholder == "SHELL") names = {"bash", "zsh", "fish", "man"};
  return names;
}

template <class Target>
CLI::Option* add_value(CLI::App& app, const char* name, Target& target, const char* placeholder,
                       const char* description) {
  return app.add_option(name, target, description)->type_name(placeholder)->allow_extra_args(false);
}

template <class Number>
void add_number(CLI::App& app, const char* name, Number& target, const char* description) {
  add_value(app, name, target, std::is_integral_v<Number> ? "N" : "X", description)
      ->each([=](const std::string& given) {
        if (given.starts_with('-') || lowercase(given) == "nan") {
          throw Failure(fmt::format("{} cannot be {}", name, quote(given)));
        }
      });
}

constexpr std::array kCommands = {
    &kConvertCommand,   &kInspectCommand, &kValidateCommand, &kCheckCommand,   &kDiffCommand,
    &kSignatureCommand, &kSampleCommand,  &kFormatsCommand,  &kExplainCommand, &kCompletionCommand};

// What every command has.
struct CommonOptions {
  size_t threads = 0;
  Text color;
};

std::function<Exit()> define(const Command& command, CLI::App& app, CommonOptions& common) {
  const Parser parser(app);
  app.allow_extras();
  app.get_help_ptr()->description("Print this help");
  auto run = command.define(parser);
  parser.number("--threads", common.threads, "How many threads; by default, the usable cores");
  parser.choice("--color", common.color, "WHEN", "auto, always or never");
  return run;
}

OptionInfo describe(const CLI::Option& option) {
  const std::string value = option.get_positional()          ? option.get_name()
                            : option.get_expected_min() == 0 ? ""
                                                             : option.get_type_name();
  OptionInfo info = {
      {}, value, option.get_description(), choices_for(value), option.get_expected_max() > 1};
  for (const std::string& name : option.get_snames()) info.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) info.names.push_back("--" + name);
  return info;
}

CommandInfo describe(const Command& command) {
  CLI::App app;
  CommonOptions unused;
  const auto keeps_options_alive = define(command, app, unused);
  CommandInfo info = {command.name, command.description, command.examples};
  for (const CLI::Option* option : app.get_options()) {
    (option->get_positional() ? info.operand : info.options.emplace_back()) = describe(*option);
  }
  return info;
}

const Command& command_named(const std::string& name) {
  const auto* const found = std::ranges::find(kCommands, name, &Command::name);
  if (found != kCommands.end()) return **found;
  std::vector<std::string_view> names(kCommands.size());
  std::ranges::transform(kCommands, names.begin(), &Command::name);
  if (name.find_first_of("./") != std::string::npos) {
    throw Failure(quote(name) + " is not a command",
                  "to see what a file holds, run: tenvert inspect " + name);
  }
  throw Failure("there is no command " + quote(name), suggest(name, names));
}

[[noreturn]] void reject_extra(const Command& command, const std::string& word) {
  if (!word.starts_with('-'))
    throw Failure(fmt::format("{} has no use for {}", command.name, quote(word)));
  const CommandInfo info = describe(command);
  std::vector<std::string_view> names;
  for (const OptionInfo& option : info.options) names.emplace_back(option.names.back());
  const std::string name = word.substr(0, word.find('='));
  const auto meant = nearest(name, names);
  throw Failure(fmt::format("{} has no option {}", command.name, quote(name)),
                meant ? "did you mean " + quote(*meant) + "?"
                      : fmt::format("see tenvert {} --help", command.name));
}

// Only the chosen command is defined, which keeps a run on a small file near the time of cat.
Exit run_command(const Command& command, std::vector<std::string> words) {
  CLI::App app;
  CommonOptions common;
  const auto run = define(command, app, common);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    print(command_help(describe(command)));
    return Exit::kDone;
  } catch (const CLI::ParseError& error) {
    if (app.remaining_size() == 0)
      throw Failure(error.what(), fmt::format("see tenvert {} --help", command.name));
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") reject_extra(command, word);
  }
  set_thread_count(common.threads);
  set_up_console(common.color.value_or("auto"));
  return run();
}

Exit dispatch(std::vector<std::string> words) {
  // The options that every command has may come before its name.
  size_t position = 0;
  while (position + 1 < words.size() &&
         (words[position].starts_with("--threads") || words[position].starts_with("--color"))) {
    position += words[position].find('=') == std::string::npos ? size_t{2} : 1;
  }
  if (position >= words.size()) {
    print_to_stderr(program_help(catalog()));
    return Exit::kTrouble;
  }
  const std::string name = words[position];
  words.erase(words.begin() + static_cast<std::ptrdiff_t>(position));
  if (name == "help" && !words.empty()) return run_command(command_named(words[0]), {"--help"});
  const bool wants_help = name == "--help" || name == "-h" || name == "help";
  if (!wants_help && name != "--version" && name != "-V")
    return run_command(command_named(name), std::move(words));
  print(wants_help ? program_help(catalog()) : "tenvert " TENVERT_VERSION "\n");
  return Exit::kDone;
}

}  // namespace

void Parser::operands(Texts& target, const char* placeholder, const char* description,
                      Count count) const {
  CLI::Option* const option = app_.add_option(placeholder, target, description)
                                  ->type_name("")
                                  ->required(count != Count::kAny);
  if (count == Count::kOne || count == Count::kTwo) option->expected(count == Count::kOne ? 1 : 2);
}

void Parser::value(const char* name, Text& target, const char* placeholder,
                   const char* description) const {
  add_value(app_, name, target, placeholder, description);
}

void Parser::value(const char* name, Texts& target, const char* placeholder,
                   const char* description) const {
  add_value(app_, name, target, placeholder, description);
}

void Parser::choice(const char* name, Text& target, const char* placeholder,
                    const char* description) const {
  add_value(app_, name, target, placeholder, description)->each([=](const std::string& given) {
    const auto choices = choices_for(placeholder);
    if (std::ranges::find(choices, given) != choices.end()) return;
    throw Failure(fmt::format("{} does not take {}", name, quote(given)), suggest(given, choices));
  });
}

void Parser::number(const char* name, uint64_t& target, const char* description) const {
  add_number(app_, name, target, description);
}

void Parser::number(const char* name, double& target, const char* description) const {
  add_number(app_, name, target, description);
}

void Parser::flag(const char* name, bool& target, const char* description) const {
  app_.add_flag(name, target, description);
}

void Parser::flag(const char* name, Text& target, const char* description) const {
  app_.add_flag(name)->description(description)->each([&target](const std::string& given) {
    target = given == "true" ? "" : given;
  });
}

std::vector<CommandInfo> catalog() {
  std::vector<CommandInfo> commands(kCommands.size());
  std::ranges::transform(kCommands, commands.begin(),
                         [](const Command* command) { return describe(*command); });
  return commands;
}

std::vector<OptionInfo> describe_options(const DefineOptions& define) {
  CLI::App app;
  app.set_help_flag();
  define(Parser(app));
  std::vector<OptionInfo> options;
  for (const CLI::Option* option : app.get_options()) options.push_back(describe(*option));
  return options;
}

void parse_options(const DefineOptions& define, Texts words) {
  CLI::App app;
  define(Parser(app));
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw Failure(error.what());
  }
}

Exit run(const std::vector<std::string>& words) {
  try {
    return dispatch(words);
  } catch (const Failure& failure) {
    print_failure(failure);
  } catch (const Refusal& refusal) {
    print_failure(Failure(refusal.finding.message, refusal.finding.help));
  } catch (const std::bad_alloc&) {
    print_failure(out_of_memory());
  } catch (const std::filesystem::filesystem_error& error) {
    print_failure(
        Failure::from_errno("cannot use " + quote(error.path1().string()), error.code().value()));
  }
  return Exit::kTrouble;
}

}  // namespace tenvert
