#include "cli/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <new>

#include "base/parallel.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "cli/catalog.h"
#include "cli/console.h"
#include "cli/project_file.h"
#include "report/hints.h"

namespace tenvert {
namespace {

constexpr std::array kCommands = {
    &kConvertCommand,   &kInspectCommand, &kValidateCommand, &kCheckCommand,   &kDiffCommand,
    &kSignatureCommand, &kSampleCommand,  &kFormatsCommand,  &kExplainCommand, &kCompletionCommand};

// What every command has.
struct CommonOptions {
  size_t threads = 0;
  Text color;
  bool help = false;
  bool help_all = false;
};

std::function<Exit()> define(const Command& command, Bindings& bindings, CommonOptions& common) {
  const Parser parser(bindings);
  auto run = command.define(parser);
  parser.heading("General");
  parser.number("--threads", common.threads,
                "How many threads; by default, the usable cores up to 12");
  parser.choice("--color", common.color, "WHEN", "auto, always or never");
  parser.flag("-h,--help", common.help, "Print examples and the main options");
  parser.flag("--help-all", common.help_all, "Print every option");
  return run;
}

OptionInfo describe(const Binding& option) {
  OptionInfo info = {.value = std::string(option.placeholder),
                     .description = std::string(option.description),
                     .heading = option.heading,
                     .choices = choices_for(option.placeholder),
                     .is_repeatable = std::holds_alternative<Texts*>(option.target) ||
                                      std::holds_alternative<TypedOptions*>(option.target)};
  if (option.names.empty()) return info;
  if (!option.short_name().empty()) info.names.emplace_back(option.short_name());
  info.names.emplace_back(option.long_name());
  return info;
}

std::vector<OptionInfo> describe(const std::vector<Binding>& options) {
  std::vector<OptionInfo> infos(options.size());
  std::ranges::transform(options, infos.begin(), [](const Binding& one) { return describe(one); });
  return infos;
}

CommandInfo describe(const Command& command) {
  Bindings bindings;
  CommonOptions unused;
  const auto keeps_options_alive = define(command, bindings, unused);
  std::vector<OptionInfo> options = describe(bindings.options);
  const auto main_options = split(command.main_options, ' ');
  for (OptionInfo& option : options)
    option.is_main = std::ranges::count(main_options, option.names.back()) > 0;
  return {command.name,
          command.description,
          command.examples,
          command.details,
          bindings.operand ? describe(*bindings.operand) : OptionInfo(),
          bindings.count,
          std::move(options)};
}

const Command& command_named(const std::string& name) {
  const auto* const found = std::ranges::find(kCommands, name, &Command::name);
  if (found != kCommands.end()) return **found;
  std::vector<std::string_view> names(kCommands.size());
  std::ranges::transform(kCommands, names.begin(), &Command::name);
  if (name.find_first_of("./") != std::string::npos) {
    throw UsageError(quote(name) + " is not a command",
                     Hint("to see what a file holds, run: tenvert inspect {}",
                          ShellWord{name.starts_with('-') ? "./" + name : name}));
  }
  if (name.starts_with('-')) {
    throw UsageError("the command comes before " + quote(name), suggest("", names, "start with"));
  }
  throw UsageError("there is no command " + quote(name), suggest(name, names));
}

// The command that has an option which a hint suggests; empty if `running` has the option.
std::string command_for(const Command& running, std::string_view option) {
  const auto takes = [&](const Command* command) {
    return std::ranges::any_of(describe(*command).options, [&](const OptionInfo& each) {
      return std::ranges::count(each.names, option) > 0;
    });
  };
  if (takes(&running)) return "";
  const auto is_key = [&](const OptionInfo& key) { return "--" + key.names[0] == option; };
  if (&running == &kCheckCommand && std::ranges::any_of(project_keys(), is_key))
    return kCheckCommand.name;
  const auto* const other = std::ranges::find_if(kCommands, takes);
  return other != kCommands.end() ? (*other)->name : "";
}

[[noreturn]] void reject_extra(const Command& command, const std::string& word) {
  if (!word.starts_with('-'))
    throw UsageError(fmt::format("{} has no use for {}", command.name, quote(word)));
  const CommandInfo info = describe(command);
  std::vector<std::string_view> names;
  for (const OptionInfo& option : info.options) names.emplace_back(option.names.back());
  const std::string name = word.substr(0, word.find('='));
  const auto meant = nearest(name, names);
  const std::string other = command_for(command, name);
  throw UsageError(fmt::format("{} has no option {}", command.name, quote(name)),
                   !other.empty() ? "it is " + place_of_option(other)
                   : meant        ? "did you mean " + quote(*meant) + "?"
                                  : fmt::format("see tenvert {} --help-all", command.name));
}

void check_operand_count(const Command& command, const Binding& operand, Parser::Count count) {
  using enum Parser::Count;
  const size_t found = std::get<Texts*>(operand.target)->size();
  if (count == kAny || (count == kOneOrMore ? found > 0 : found == (count == kOne ? 1 : 2))) return;
  constexpr std::array kWanted = {"", "a", "one", "two"};
  throw UsageError(
      fmt::format("{} takes {} {}{}, found {}", command.name,
                  kWanted.at(static_cast<size_t>(count)), lowercase(operand.placeholder),
                  count == kTwo ? "s" : "", found == 0 ? "none" : with_commas(found)),
      fmt::format("as in: {}", split(command.examples, '\n').at(0)));
}

// Only the chosen command is defined, which keeps a run on a small file near the time of cat.
Exit run_command(const Command& command, const Texts& words) {
  Bindings bindings;
  CommonOptions common;
  const auto run = define(command, bindings, common);
  const Texts extras = parse_words(bindings, words);
  if (common.help || common.help_all) {
    print((common.help_all ? full_help : short_help)(describe(command)));
    return Exit::kDone;
  }
  if (!extras.empty()) reject_extra(command, extras[0]);
  if (bindings.operand) check_operand_count(command, *bindings.operand, bindings.count);
  set_thread_count(common.threads);
  set_command_finder([&command, known = std::map<Flag, std::string>()](Flag flag) mutable {
    if (!known.contains(flag)) known[flag] = command_for(command, spelling_of(flag));
    return known[flag];
  });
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
  if (name == "help" && !words.empty()) {
    const bool wants_all = std::ranges::count(words, "--help-all") > 0;
    return run_command(command_named(words[0]), {wants_all ? "--help-all" : "--help"});
  }
  if (name == "--help-all") {
    const std::vector<CommandInfo> commands = catalog();
    print(program_help(commands));
    for (const CommandInfo& command : commands) print('\n' + full_help(command));
    return Exit::kDone;
  }
  const bool wants_help = name == "--help" || name == "-h" || name == "help";
  if (!wants_help && name != "--version" && name != "-V")
    return run_command(command_named(name), words);
  print(wants_help ? program_help(catalog()) : "tenvert " TENVERT_VERSION "\n");
  return Exit::kDone;
}

}  // namespace

std::vector<CommandInfo> catalog() {
  std::vector<CommandInfo> commands(kCommands.size());
  std::ranges::transform(kCommands, commands.begin(),
                         [](const Command* command) { return describe(*command); });
  return commands;
}

std::vector<OptionInfo> describe_options(const DefineOptions& define) {
  Bindings bindings;
  define(Parser(bindings));
  return describe(bindings.options);
}

void parse_options(const DefineOptions& define, const Texts& words) {
  Bindings bindings;
  define(Parser(bindings));
  parse_words(bindings, words);
}

Exit run(const std::vector<std::string>& words) {
  try {
    return dispatch(words);
  } catch (const UsageError& failure) {
    print_usage_error(failure);
  } catch (const DataError& data_error) {
    print_usage_error(UsageError(data_error.finding.message, data_error.finding.help));
  } catch (const std::bad_alloc&) {
    print_usage_error(out_of_memory());
  } catch (const std::filesystem::filesystem_error& error) {
    print_usage_error(UsageError::from_errno("cannot use " + quote(error.path1().string()),
                                             error.code().value()));
  }
  return Exit::kTrouble;
}

}  // namespace tenvert
