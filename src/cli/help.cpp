#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/catalog.h"
#include "formats/schema.h"
#include "formats/table.h"
#include "report/table.h"

namespace tenvert {
namespace {

constexpr std::string_view kPurpose = "convert, inspect and validate tensors";
constexpr std::string_view kExitStatus =
    "0: done, valid or equal. 1: the data is invalid, differs, or would lose something. "
    "2: wrong usage, or a file could not be read or written.";

std::string usage_of(const OptionInfo& option) {
  return fmt::format("{}{}{}", fmt::join(option.names, ", "),
                     option.value.empty() || option.names.empty() ? "" : " ", option.value);
}

std::string synopsis(const CommandInfo& command) {
  const bool takes_one = command.name == "sample" || command.name == "completion";
  const std::string& operand = command.operand.value;
  return fmt::format("tenvert {} {}[OPTIONS]", command.name,
                     command.name == "diff" ? "A B "
                     : operand.empty()      ? ""
                                            : operand + (takes_one ? " " : "... "));
}

std::string roff(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()},
                             {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}});
}

std::string roff_entry(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n\\&{}\n", roff(term), roff(text));
}

}  // namespace

std::string program_help(const std::vector<CommandInfo>& commands) {
  std::string examples;
  std::vector<Row> rows;
  for (const CommandInfo& command : commands) {
    if (rows.size() < 4) examples += command.examples.substr(0, command.examples.find('\n') + 1);
    rows.push_back({{command.name}, {command.description}});
  }
  return fmt::format(
      "Examples:\n{}\ntenvert: {}\n\nCommands:\n{}\nEach takes --help. tenvert --version prints "
      "the version.\n\n{}",
      examples, kPurpose, render_table({{}, {}}, rows, {}, "  "),
      wrapped(fmt::format("Exit status {}", kExitStatus), 80));
}

std::string command_help(const CommandInfo& command) {
  std::vector<Row> rows = {{{command.operand.value}, {command.operand.description}}};
  if (command.operand.value.empty()) rows.clear();
  for (const OptionInfo& option : command.options)
    rows.push_back({{usage_of(option)}, {option.description}});
  std::string text =
      fmt::format("Examples:\n{}\n{}.\n\nUsage: {}\n{}", command.examples, command.description,
                  synopsis(command), render_table({{}, {}}, rows, {}, "  "));
  if (std::ranges::count(command.options, "FORMAT", &OptionInfo::value) > 0) {
    text += "\nFormats:\n" + wrapped(fmt::format("{}", fmt::join(format_names(), ", ")), 80, "  ");
  }
  return text;
}

std::string man_page(const std::vector<CommandInfo>& commands) {
  std::string page = fmt::format(
      ".TH TENVERT 1 \"\" \"tenvert {}\"\n.SH NAME\ntenvert \\- {}\n.SH SYNOPSIS\n.nf\n",
      TENVERT_VERSION, kPurpose);
  for (const CommandInfo& command : commands) page += roff(synopsis(command)) + '\n';
  page += ".fi\n.SH COMMANDS\n";
  for (const CommandInfo& command : commands) {
    page += fmt::format(".SS {}\n{}.\n.PP\n.nf\n{}.fi\n", command.name, roff(command.description),
                        roff(command.examples));
    if (!command.operand.value.empty())
      page += roff_entry(command.operand.value, command.operand.description);
    for (const OptionInfo& option : command.options)
      page += roff_entry(usage_of(option), option.description);
  }
  page +=
      ".SH FORMATS\nA format is SCHEMA:ENCODING, or either half. `tenvert formats` lists the encodings.\n";
  for (const Schema* schema : all_schemas()) page += roff_entry(schema->name, schema->description);
  page += ".SH RULES\n";
  for (const RuleInfo& rule : all_rules())
    page += roff_entry(rule.id, fmt::format("{}. {}", rule.summary, rule.reason));
  return page + ".SH ENVIRONMENT\n" + roff_entry("NO_COLOR", "Turns colour off.") +
         roff_entry("COLUMNS", "The width that tables fit.") + ".SH EXIT STATUS\n" +
         roff(kExitStatus) + '\n';
}

}  // namespace tenvert
