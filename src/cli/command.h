#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/parser.h"

namespace tenvert {

enum class Exit { kDone = 0, kInvalid = 1, kTrouble = 2 };

struct Command {
  const char* name;
  const char* description;
  // Two or three command lines, which a test runs.
  const char* examples;
  // Returns what runs the command once its options have been parsed.
  std::function<Exit()> (*define)(const Parser&);
  // The long names of the options that `--help` lists, with spaces between. `--help-all` lists all.
  const char* main_options = "";
  const char* details = "";  // preformatted
};

// `Options` has define(const Parser&) and run().
template <class Options>
std::function<Exit()> define_with(const Parser& parser) {
  const auto options = std::make_shared<Options>();
  options->define(parser);
  return [options] { return options->run(); };
}

extern const Command kConvertCommand;
extern const Command kInspectCommand;
extern const Command kValidateCommand;
extern const Command kCheckCommand;
extern const Command kDiffCommand;
extern const Command kSignatureCommand;
extern const Command kSampleCommand;
extern const Command kFormatsCommand;
extern const Command kExplainCommand;
extern const Command kCompletionCommand;

// Parses the command line, runs the command and reports its UsageError.
Exit run(const std::vector<std::string>& words);

}  // namespace tenvert
