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

// The examples, the description and the usage, with which both forms of help begin.
std::string help_opening(const CommandInfo& command) {
  std::string text = fmt::format("Examples:\n{}\n{}.\n{}\nUsage: {}\n", indented(command.examples),
                                 command.description, command.details, synopsis(command));
  if (!command.operand.value.empty())
    text += help_entry(command.operand.value, command.operand.description);
  return text;
}

bool takes_format(const CommandInfo& command) {
  return std::ranges::count(command.options, "FORMAT", &OptionInfo::value) > 0;
}

// The names that a FORMAT is made of.
std::string formats_help() {
  std::string text = "\nA FORMAT is SCHEMA:ENCODING, or either half. The schemas, by purpose:\n";
  const auto add_list = [&](std::string_view title, const auto& entries, auto name) {
    std::vector<std::string_view> names;
    std::ranges::transform(entries, std::back_inserter(names), name);
    text += fmt::format("\n{}:\n{}", title,
                        wrapped(fmt::format("{}", fmt::join(names, ", ")), kHelpWidth, "  "));
  };
  for (const auto& [title, schemas] : schemas_by_purpose()) add_list(title, schemas, &Schema::name);
  add_list("Encodings", all_encodings(), &EncodingInfo::name);
  return text;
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
      "Examples:\n{}\ntenvert: {}\n\nCommands:\n{}\nEach command takes --help, or --help-all for "
      "every option.\n"
      "tenvert --version prints the version.\n\n{}",
      examples, kPurpose, render_table({{}, {}}, rows, {}, "  "),
      wrapped(fmt::format("Exit status {}", kExitStatus), kHelpWidth));
}

std::string short_help(const CommandInfo& command) {
  std::string entries;
  for (const OptionInfo& option : command.options) {
    if (option.is_main) entries += help_entry(usage_of(option), described(option));
  }
  return fmt::format("{}{}{}\n`tenvert {} --help-all` lists every option.\n{}",
                     help_opening(command), entries.empty() ? "" : "\nMain options:\n", entries,
                     command.name,
                     takes_format(command) ? "`tenvert formats` lists the formats.\n" : "");
}

std::string full_help(const CommandInfo& command) {
  std::string text = help_opening(command);
  for (const auto& [heading, options] : by_heading(command.options)) {
    text += fmt::format("\n{}:\n", heading);
    for (const OptionInfo* option : options)
      text += help_entry(usage_of(*option), described(*option));
  }
  return takes_format(command) ? text + formats_help() : text;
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
  for (const auto& [title, schemas] : schemas_by_purpose()) {
    page += fmt::format(".SS {}\n", roff(title));
    for (const Schema* schema : schemas) page += roff_entry(schema->name, schema->description);
  }
  page += ".SH RULES\n";
  for (const RuleInfo& rule : all_rules())
    page += roff_entry(rule.id, fmt::format("{}. {}", rule.summary, rule.reason));
  return page + ".SH ENVIRONMENT\n" + roff_entry("NO_COLOR", "Turns colour off.") +
         roff_entry("COLUMNS", "The width that tables fit.") +
         roff_entry("TMPDIR", "Where long pipes and unpacked files are kept.") +
         ".SH EXIT STATUS\n" + roff(kExitStatus) + '\n';
}

}  // namespace tenvert
