#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace tenvert {

// The CLI11 definitions as plain data, from which completions and the man page are made.
struct OptionInfo {
  std::vector<std::string> names;  // with their dashes; none for an operand
  std::string value;               // its placeholder; empty for a flag
  std::string description;
  std::vector<std::string_view> choices;
  bool is_repeatable = false;
};

struct CommandInfo {
  std::string name;
  std::string description;
  std::string examples;
  OptionInfo operand;
  std::vector<OptionInfo> options;
};

std::vector<CommandInfo> catalog();

using DefineOptions = std::function<void(const Parser&)>;
std::vector<OptionInfo> describe_options(const DefineOptions& define);
// Throws Failure.
void parse_options(const DefineOptions& define, Texts words);

std::string program_help(const std::vector<CommandInfo>& commands);
std::string command_help(const CommandInfo& command);
std::string man_page(const std::vector<CommandInfo>& commands);

}  // namespace tenvert
