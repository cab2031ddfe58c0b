#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace CLI {
class App;
}  // namespace CLI

namespace tenvert {

enum class Exit { kDone = 0, kInvalid = 1, kTrouble = 2 };

using Text = std::optional<std::string>;
using Texts = std::vector<std::string>;

// Binds a command's options to where they go. It keeps CLI11 out of every other file.
class Parser {
 public:
  enum class Count { kAny, kOneOrMore, kOne, kTwo };

  explicit Parser(CLI::App& app) : app_(app) {}

  void operands(Texts& target, const char* placeholder, const char* description,
                Count count = Count::kOneOrMore) const;
  // A placeholder such as FORMAT names the list that completions offer.
  void value(const char* name, Text& target, const char* placeholder,
             const char* description) const;
  void value(const char* name, Texts& target, const char* placeholder,
             const char* description) const;
  // The same, where nothing outside that list is taken.
  void choice(const char* name, Text& target, const char* placeholder,
              const char* description) const;
  // Not negative.
  void number(const char* name, uint64_t& target, const char* description) const;
  void number(const char* name, double& target, const char* description) const;
  void flag(const char* name, bool& target, const char* description) const;
  // One that may have a value after an equals sign. Without, the target is an empty text.
  void flag(const char* name, Text& target, const char* description) const;

  void json(bool& target) const { flag("--json", target, "Print one JSON object a line"); }

 private:
  CLI::App& app_;
};

struct Command {
  const char* name;
  const char* description;
  const char* examples;
  // Returns what runs the command once its options have been parsed.
  std::function<Exit()> (*define)(const Parser&);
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

// Parses the command line, runs the command and reports its Failure.
Exit run(const std::vector<std::string>& words);

}  // namespace tenvert
