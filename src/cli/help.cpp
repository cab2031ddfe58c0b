#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/text.h"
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

constexpr size_t kHelpWidth = 80;

// A term, and beside it a text that wraps.
std::string help_entry(std::string_view term, std::string_view text) {
  constexpr size_t kTermWidth = 24;
  const std::string indent(kTermWidth + 2, ' ');
  return fmt::format("  {:<{}} {}", term, kTermWidth - 1,
                     wrapped(text, kHelpWidth, indent).substr(indent.size()));
}

std::string indented(std::string_view lines) {
  std::string text;
  for (const std::string_view line : split(trim(lines), '\n')) text += fmt::format("  {}\n", line);
  return text;
}

std::string described(const OptionInfo& option) {
  return option.description + (option.is_repeatable ? "; repeatable" : "");
}

std::string roff(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()},
                             {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}});
}

std::string roff_entry(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n\\&{}\n", roff(term), roff(text));
}

}  // namespace

std::string usage_of(const OptionInfo& option) {
  return fmt::format("{}{}{}", fmt::join(option.names, ", "),
                     option.value.empty() || option.names.empty() ? "" : " ", option.value);
}

std::string synopsis(const CommandInfo& command) {
  constexpr std::array kForms = {"[{0}...] ", "{0}... ", "{0} ", "{0} {0} "};
  const std::string& operand = command.operand.value;
  const char* const form = operand.empty() ? "" : kForms.at(static_cast<size_t>(command.count));
  return fmt::format("tenvert {} {}[OPTIONS]", command.name,
                     fmt::format(fmt::runtime(form), operand));
}

std::vector<OptionGroup> by_heading(const std::vector<OptionInfo>& options) {
  std::vector<OptionGroup> groups;
  for (const OptionInfo& option : options) {
    auto group = std::ranges::find(groups, option.heading, &OptionGroup::heading);
    if (group == groups.end()) group = groups.insert(group, {option.heading});
    group->options.push_back(&option);
  }
  return groups;
}

std::string program_help(const std::vector<CommandInfo>& commands) {
  std::string examples;
  std::vector<Row> rows;
  for (const CommandInfo& command : commands) {
    if (rows.size() < 5) examples += indented(split(command.examples, '\n').at(0));
    rows.push_back({{command.name}, {command.description}});
  }
  return fmt::format(
      "Examples:\n{}\ntenvert: {}\n\nCommands:\n{}\nEach takes --help. tenvert --version prints "
      "the version.\n\n{}",
      examples, kPurpose, render_table({{}, {}}, rows, {}, "  "),
      wrapped(fmt::format("Exit status {}", kExitStatus), kHelpWidth));
}

std::string command_help(const CommandInfo& command) {
  std::string text = fmt::format("Examples:\n{}\n{}.\n{}\nUsage: {}\n", indented(command.examples),
                                 command.description, command.details, synopsis(command));
  if (!command.operand.value.empty())
    text += help_entry(command.operand.value, command.operand.description);
  for (const auto& [heading, options] : by_heading(command.options)) {
    text += fmt::format("\n{}:\n", heading);
    for (const OptionInfo* option : options)
      text += help_entry(usage_of(*option), described(*option));
  }
  if (std::ranges::count(command.options, "FORMAT", &OptionInfo::value) > 0) {
    text += "\nFormats:\n" +
            wrapped(fmt::format("{}", fmt::join(format_names(), ", ")), kHelpWidth, "  ");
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
                        roff(indented(command.examples) + command.details));
    if (!command.operand.value.empty())
      page += roff_entry(command.operand.value, command.operand.description);
    for (const auto& [heading, options] : by_heading(command.options)) {
      page += fmt::format(".PP\n\\fI{}\\fR\n", heading);
      for (const OptionInfo* option : options)
        page += roff_entry(usage_of(*option), described(*option));
    }
  }
  page +=
      ".SH FORMATS\nA format is SCHEMA:ENCODING, or either half. `tenvert formats` lists the "
      "encodings.\n";
  for (const Schema* schema : all_schemas()) page += roff_entry(schema->name, schema->description);
  page += ".SH RULES\n";
  for (const RuleInfo& rule : all_rules())
    page += roff_entry(rule.id, fmt::format("{}. {}", rule.summary, rule.reason));
  return page + ".SH ENVIRONMENT\n" + roff_entry("NO_COLOR", "Turns colour off.") +
         roff_entry("COLUMNS", "The width that tables fit.") +
         roff_entry("TMPDIR", "Where long pipes and unpacked files are kept.") +
         ".SH EXIT STATUS\n" + roff(kExitStatus) + '\n';
}

}  // namespace tenvert
