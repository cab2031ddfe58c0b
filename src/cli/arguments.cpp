#include "cli/arguments.h"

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
  if (placeholder == "WHEN") names = {"auto", "always", "never"};
  if (placeholder == "FORM") names = {"raw", "typed"};
  if (placeholder == "SHELL") names = {"bash", "zsh", "fish", "man"};
  return names;
}

// The options of one command.
struct Options {
  CLI::App& app;
  Arguments& to;

  template <class Target>
  CLI::Option* value(const char* name, Target& target, const char* placeholder,
                     const char* description) const {
    return app.add_option(name, target, description)
        ->type_name(placeholder)
        ->allow_extra_args(false);
  }
  template <class Target>
  void choice(const char* name, Target& target, const char* placeholder,
              const char* description) const {
    value(name, target, placeholder, description)->each([=](const std::string& given) {
      const auto choices = choices_for(placeholder);
      if (std::ranges::find(choices, given) != choices.end()) return;
      throw Failure(fmt::format("{} does not take {}", name, quote(given)),
                    suggest(given, choices));
    });
  }
  template <class Number>
  void number(const char* name, Number& target, const char* description) const {
    value(name, target, std::is_integral_v<Number> ? "N" : "X", description)
        ->each([=](const std::string& given) {
          if (given.starts_with('-') || lowercase(given) == "nan")
            throw Failure(fmt::format("{} cannot be {}", name, quote(given)));
        });
  }
  CLI::Option* flag(const char* name, bool& target, const char* description) const {
    return app.add_flag(name, target, description);
  }
  CLI::Option* operands(const char* placeholder, const char* description) const {
    return app.add_option(placeholder, to.operands, description)->type_name("")->required();
  }
  void json() const { flag("--json", to.json, "Print one JSON object a line"); }
  void select() const {
    value("--select", to.select, "PATH", "Keep the tensors at this path or glob; repeatable");
  }
  void slice() const {
    value("--slice", to.slice, "INDEX", "Index as NumPy does, such as '0,:,2:8'");
  }
  void signature_name() const {
    value("--signature-name", to.signature_name, "NAME", "Which of the model's signatures");
  }
  void reading() const {
    value("--from", to.from, "FORMAT", "Read this format, without detection");
    value("--dtype", to.dtype, "DTYPE", "The dtype of raw bytes or of plain JSON numbers");
    value("--shape", to.shape, "SIZES", "Their shape, such as 2,3");
  }
  void writing() const {
    value("-o,--output", to.output, "FILE", "Write this file instead of standard output");
    value("--to", to.to, "FORMAT", "SCHEMA:ENCODING, or either half");
    choice("--values", to.values, "FORM", "raw or typed, where a schema has both");
    value("--set", to.set, "FIELD=TEXT", "Set a field such as endpoint; repeatable");
    flag("--pretty", to.pretty, "Indent JSON");
    flag("--compress", to.compress, "Deflate the members of an .npz");
  }
  void checking() const {
    value("--signature", to.signature, "MODEL",
          "Check against this model, and take dtypes from it");
    signature_name();
    value("--expect", to.expect, "SPEC", "The same, as '[NAME:]DTYPE[DIMS]'; repeatable");
    value("--max-size", to.max_size, "SIZE", "Fail above this encoded size, such as 1.5MiB");
    flag("--strict", to.strict, "Fail on a warning too");
  }
};

struct Command {
  const char* name;
  const char* description;
  const char* examples;
  void (*define)(const Options&);
  Exit (*run)(const Arguments&);
};

constexpr std::array kCommands = std::to_array<Command>({
    {"convert", "Write tensors in another format",
     "  tenvert convert request.json -o request.pb\n"
     "  tenvert convert image=cat.npy --to instances -o body.json\n"
     "  tenvert convert reply.json --select logits -o logits.npy\n",
     [](const Options& options) {
       options.operands("FILE", "Inputs, each as FILE or NAME=FILE; - is standard input");
       options.writing();
       options.reading();
       options.select();
       options.slice();
       options.value("--reshape", options.to.reshape, "SIZES", "A new shape, such as 2,-1");
       options.value("--cast", options.to.cast, "DTYPE",
                     "A new dtype, which must hold every value exactly");
       options.flag("--lossy", options.to.lossy, "Let --cast round");
       options.checking();
     },
     convert_command},
    {"inspect", "Summarize tensors",
     "  tenvert inspect embeddings.npy\n"
     "  tenvert inspect model.safetensors --select '*.bias'\n"
     "  tenvert inspect batch.npz --select image --slice 0 --image\n",
     [](const Options& options) {
       SummaryOptions& summary = options.to.summary;
       options.operands("FILE", "Files of any format; - is standard input");
       options.select();
       options.slice();
       options.flag("--all", summary.all_values, "Print every value");
       options.number("--top", summary.top, "Print the N largest values and their indices");
       CLI::Option* const histogram =
           options.flag("--histogram", summary.histogram, "Draw a labelled histogram");
       options.flag("--image", summary.image, "Draw a heat map or a picture");
       options.flag("--checksum", summary.checksum, "Show a CRC-32 of each tensor's values");
       options.flag("!--no-stats", summary.statistics, "Answer from the headers alone")
           ->excludes(histogram);
       options.json();
       options.reading();
     },
     inspect_command},
    {"validate", "Check files, and report every fault",
     "  tenvert validate requests/*.json\n"
     "  tenvert validate requests/ --signature models/ranker --report github\n"
     "  tenvert validate batch.npy --expect 'float32[-1,224,224,3]'\n",
     [](const Options& options) {
       options.operands("FILE", "Files, or folders to search; - is standard input");
       options.checking();
       options.value("--ignore", options.to.ignore, "RULE", "Do not report this rule; repeatable");
       options.choice("--report", options.to.report, "REPORT",
                      "text, json, github, sarif or junit");
       options.json();
       options.reading();
     },
     validate_command},
    {"diff", "Compare two files of any formats",
     "  tenvert diff actual.json expected.npy --ignore-dtype --atol 1e-6\n",
     [](const Options& options) {
       options.operands("FILE", "A, and then the reference B")->expected(2);
       options.number("--atol", options.to.tolerance.atol, "The absolute tolerance");
       options.number("--rtol", options.to.tolerance.rtol, "The tolerance relative to B");
       options.flag("--ignore-dtype", options.to.tolerance.ignore_dtype,
                    "Compare the values of different dtypes");
       options.select();
       options.json();
       options.reading();
     },
     diff_command},
    {"signature", "Show what a model takes and returns",
     "  tenvert signature model.onnx\n"
     "  tenvert signature models/ranker --json > signature.json\n",
     [](const Options& options) {
       options.operands("MODEL", "A SavedModel, ONNX, a Triton config or metadata");
       options.signature_name();
       options.json();
     },
     signature_command},
    {"sample", "Make a request that fits a model",
     "  tenvert sample model.onnx --dim batch=4 --to oip-request\n"
     "  tenvert sample models/ranker -o tf_serving_warmup_requests\n",
     [](const Options& options) {
       options.operands("MODEL", "Anything that `tenvert signature` reads")->expected(1);
       options.writing();
       options.signature_name();
       options.value("--dim", options.to.dim, "NAME=N",
                     "The size of a named dimension, or of 'batch'");
       options.number("--seed", options.to.seed, "The seed of the values");
     },
     sample_command},
    {"formats", "List the formats and what each holds", "  tenvert formats\n",
     [](const Options& options) { options.json(); }, formats_command},
    {"explain", "Give the reason for a rule, with examples", "  tenvert explain element-count\n",
     [](const Options& options) {
       options.operands("RULE", "Rule ids; without one, all are listed")->required(false);
     },
     explain_command},
    {"completion", "Print a shell's completions, or the man page",
     "  source <(tenvert completion bash)\n",
     [](const Options& options) {
       options.operands("SHELL", "bash, zsh, fish or man")->expected(1);
     },
     completion_command},
});

void define(const Command& command, CLI::App& app, Arguments& arguments) {
  const Options options = {app, arguments};
  app.allow_extras();
  app.get_help_ptr()->description("Print this help");
  command.define(options);
  options.number("--threads", arguments.threads, "How many threads; by default, the usable cores");
  options.choice("--color", arguments.color, "WHEN", "auto, always or never");
}

CommandInfo describe(const Command& command) {
  CLI::App app;
  Arguments unused;
  define(command, app, unused);
  CommandInfo info = {command.name, command.description, command.examples};
  for (const CLI::Option* option : app.get_options()) {
    const std::string value = option->get_positional()          ? option->get_name()
                              : option->get_expected_min() == 0 ? ""
                                                                : option->get_type_name();
    OptionInfo entry = {{}, value, option->get_description(), choices_for(value)};
    for (const std::string& name : option->get_snames()) entry.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) entry.names.push_back("--" + name);
    (option->get_positional() ? info.operand : info.options.emplace_back()) = entry;
  }
  return info;
}

const Command& command_named(const std::string& name) {
  const auto* const found = std::ranges::find(kCommands, name, &Command::name);
  if (found != kCommands.end()) return *found;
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
  Arguments arguments;
  define(command, app, arguments);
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
  set_thread_count(arguments.threads);
  set_up_console(arguments.color);
  return command.run(arguments);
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

std::vector<CommandInfo> catalog() {
  std::vector<CommandInfo> commands(kCommands.size());
  std::ranges::transform(kCommands, commands.begin(), describe);
  return commands;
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
