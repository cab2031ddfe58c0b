#pragma once

#include <functional>
#include <string>

#include "base/hint.h"

namespace tenvert {

// A flag as it is typed: "--select".
std::string_view spelling_of(Flag flag);
// The text of a hint, with each suggested word quoted so that a shell reads it back unchanged.
std::string worded(const Hint& hint);

// Names the command that has an option, or nothing if the running command has it.
using CommandFinder = std::function<std::string(Flag)>;
void set_command_finder(CommandFinder finder);
// Where the user gives an option that belongs to `command`.
std::string place_of_option(std::string_view command);
// worded(), and a note of where to use the options that the running command lacks.
std::string worded_as_help(const Hint& hint);

}  // namespace tenvert
