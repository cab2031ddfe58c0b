#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace tenvert {

// The commands as plain data, from which help, completions, the man page and the reference are
// made.
struct OptionInfo {
  std::vector<std::string> names;  // with dashes; none for an operand
  std::string value;               // the placeholder; empty for a flag
  std::string description;
  std::string_view heading;
  std::vector<std::string_view> choices;
  bool is_repeatable = false;
  bool is_main = false;  // listed by `--help`, and not only by `--help-all`
};

struct CommandInfo {
  std::string name;
  std::string description;
  std::string examples;
  std::string details;
  OptionInfo operand;
  Parser::Count count = Parser::Count::kAny;
  std::vector<OptionInfo> options;
};

std::vector<CommandInfo> catalog();

using DefineOptions = std::function<void(const Parser&)>;
std::vector<OptionInfo> describe_options(const DefineOptions& define);
// Throws UsageError.
void parse_options(const DefineOptions& define, const Texts& words);

// An option as help shows it: "-o, --output FILE".
std::string usage_of(const OptionInfo& option);
std::string synopsis(const CommandInfo& command);

struct OptionGroup {
  std::string_view heading;
  std::vector<const OptionInfo*> options;
};
// In the order in which the headings first appear.
std::vector<OptionGroup> by_heading(const std::vector<OptionInfo>& options);

std::string program_help(const std::vector<CommandInfo>& commands);
// One screen, with the main options alone.
std::string short_help(const CommandInfo& command);
std::string full_help(const CommandInfo& command);
std::string man_page(const std::vector<CommandInfo>& commands);
// The text of docs/reference.md.
std::string reference_page(const std::vector<CommandInfo>& commands);

}  // namespace tenvert
