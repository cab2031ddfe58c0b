#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/text.h"
#include "cli/catalog.h"
#include "cli/command.h"
#include "cli/console.h"

namespace tenvert {
namespace {

using Commands = std::vector<CommandInfo>;

bool takes_path(const OptionInfo& option) {
  return option.value == "FILE" || option.value == "MODEL";
}
std::string choices_of(const OptionInfo& option) {
  return fmt::format("{}", fmt::join(option.choices, " "));
}

std::string bash_script(const Commands& commands) {
  std::string names;
  std::string values;
  std::string options;
  for (const CommandInfo& command : commands) {
    names += command.name + ' ';
    options += fmt::format("    {}:*:-*) words='", command.name);
    for (const OptionInfo& option : command.options) {
      options += option.names.back() + ' ';
      if (option.choices.empty()) continue;
      values += fmt::format("    {}:{}:*) words='{}' ;;\n", command.name, option.names.back(),
                            choices_of(option));
    }
    options +=
        fmt::format("' ;;\n    {}:*) words='{}' ;;\n", command.name, choices_of(command.operand));
  }
  return fmt::format(R"(_tenvert() {{
  local words='{}'
  ((COMP_CWORD > 1)) && case "${{COMP_WORDS[1]}}:$3:$2" in
{}{}  esac
  COMPREPLY=($(compgen -W "$words" -- "$2"))
}}
complete -o default -F _tenvert tenvert
)",
                     names, values, options);
}

std::string zsh_script(const Commands& commands) {
  const auto escaped = [](const std::string& text) {
    return absl::StrReplaceAll(
        text, {{"'", R"('\'')"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}, {"`", "\\`"}});
  };
  const auto action = [](const OptionInfo& option) {
    if (option.value.empty()) return std::string();
    return fmt::format(":{}:{}", option.value,
                       takes_path(option)       ? "_files"
                       : option.choices.empty() ? " "
                                                : "(" + choices_of(option) + ")");
  };
  std::string names;
  std::string cases;
  for (const CommandInfo& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, escaped(command.description));
    cases += fmt::format("    {}) _arguments", command.name);
    for (const OptionInfo& option : command.options) {
      for (const std::string& name : option.names)
        cases += fmt::format(" \\\n      '*{}[{}]{}'", name, escaped(option.description),
                             action(option));
    }
    cases += command.operand.value.empty()
                 ? " ;;\n"
                 : fmt::format(" \\\n      '*{}' ;;\n", action(command.operand));
  }
  return fmt::format(R"(#compdef tenvert
_tenvert() {{
  local -a names=(
{}  )
  if ((CURRENT == 2)); then _describe command names; return; fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _tenvert ]]; then _tenvert "$@"; else compdef _tenvert tenvert; fi
)",
                     names, cases);
}

std::string fish_script(const Commands& commands) {
  const auto quoted = [](const std::string& text) {
    return "'" + absl::StrReplaceAll(text, {{"'", "\\'"}}) + "'";
  };
  std::string script;
  for (const CommandInfo& command : commands) {
    script += fmt::format("complete -c tenvert -n __fish_use_subcommand -f -a {} -d {}\n",
                          command.name, quoted(command.description));
    const std::string start =
        fmt::format("complete -c tenvert -n '__fish_seen_subcommand_from {}'", command.name);
    if (!takes_path(command.operand))
      script += fmt::format("{} -f -a '{}'\n", start, choices_of(command.operand));
    for (const OptionInfo& option : command.options) {
      script += start;
      for (const std::string& name : option.names)
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (!option.value.empty())
        script += takes_path(option) ? " -r" : " -x -a '" + choices_of(option) + "'";
      script += " -d " + quoted(option.description) + '\n';
    }
  }
  return script;
}

Exit print_completions(const std::string& shell) {
  const auto names = choices_for("SHELL");
  constexpr std::array kWriters = {bash_script, zsh_script, fish_script, man_page, reference_page};
  const auto index = static_cast<size_t>(std::ranges::find(names, shell) - names.begin());
  if (index == names.size())
    throw UsageError("there are no completions for " + quote(shell), suggest(shell, names));
  print(kWriters.at(index)(catalog()));
  return Exit::kDone;
}

struct CompletionOptions {
  Texts shells;

  void define(const Parser& parser) {
    parser.operands(shells, "SHELL", "bash, zsh or fish; or man or markdown", Parser::Count::kOne);
  }
  Exit run() const { return print_completions(shells.at(0)); }
};

}  // namespace

constexpr Command kCompletionCommand = {
    "completion", "Print a shell's completions, the man page or the reference",
    "source <(tenvert completion bash)\n"
    "tenvert completion man > tenvert.1\n",
    define_with<CompletionOptions>};

}  // namespace tenvert
