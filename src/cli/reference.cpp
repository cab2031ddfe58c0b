// The manual's reference page, in Markdown, from the tables that the program itself reads.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/catalog.h"
#include "cli/formats.h"
#include "formats/table.h"
#include "report/server_rules.h"

namespace tenvert {
namespace {

std::string markdown_row(const Texts& cells) {
  std::string line = "|";
  for (const std::string& cell : cells)
    line += ' ' + absl::StrReplaceAll(cell, {{"|", "\\|"}}) + " |";
  return line + '\n';
}

std::string markdown_head(const Texts& titles) {
  return '\n' + markdown_row(titles) + markdown_row(Texts(titles.size(), "---"));
}

std::string code(std::string_view text) { return text.empty() ? "" : fmt::format("`{}`", text); }

std::string codes(std::span<const std::string_view> words) {
  Texts each;
  for (const std::string_view word : words) {
    if (!word.empty()) each.push_back(code(word));
  }
  return fmt::format("{}", fmt::join(each, " "));
}

std::string prose(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()}, {{"\\", "\\\\"}, {"*", "\\*"}});
}

std::string commands_section(const std::vector<CommandInfo>& commands) {
  std::string text = "\n## Commands\n" + markdown_head({"Command", "Does", "Operands"});
  for (const CommandInfo& command : commands) {
    text += markdown_row(
        {code(synopsis(command)), command.description, prose(command.operand.description)});
  }
  return text;
}

// An option that several commands have is listed once.
std::string options_section(const std::vector<CommandInfo>& commands) {
  std::vector<OptionInfo> distinct;
  std::vector<Texts> users;
  for (const CommandInfo& command : commands) {
    for (const OptionInfo& option : command.options) {
      const auto index = static_cast<size_t>(
          std::ranges::find(distinct, option.description, &OptionInfo::description) -
          distinct.begin());
      if (index == distinct.size()) distinct.push_back(option);
      users.resize(distinct.size());
      users[index].push_back(command.name);
    }
  }
  std::string text = "\n## Options\n\nAn option that is marked … may be repeated.\n";
  for (const auto& [heading, options] : by_heading(distinct)) {
    text += markdown_head({std::string(heading), "Does", "Commands"});
    for (const OptionInfo* option : options) {
      const Texts& names = users[static_cast<size_t>(option - distinct.data())];
      text += markdown_row(
          {code(usage_of(*option)) + (option->is_repeatable ? " …" : ""),
           prose(option->description),
           names.size() == commands.size() ? "all" : fmt::format("{}", fmt::join(names, ", "))});
    }
  }
  return text;
}

std::string formats_section() {
  std::string text = "\n## Formats\n\n" + std::string(kFormatNotes);
  for (const auto& [title, schemas] : schemas_by_purpose()) {
    text += fmt::format("\n### {}\n", title) +
            markdown_head({"Schema", "Is", "Holds", "Encodings or names"});
    for (const Schema* schema : schemas) {
      text += markdown_row({code(schema->name), prose(schema->description),
                            describe_contents(*schema), codes(encodings_or_extensions(*schema))});
    }
  }
  text += "\n### Encodings\n" + markdown_head({"Encoding", "Extensions"});
  for (const EncodingInfo& entry : all_encodings())
    text += markdown_row({code(entry.name), codes(entry.extensions)});
  return text;
}

std::string dtypes_section() {
  std::string text = "\n## Dtypes\n" + markdown_head({"Dtype", "Bits", "Range"});
  for (const DTypeInfo& entry : all_dtypes()) {
    const bool has_range = is_integer(entry.dtype) || is_float(entry.dtype);
    text += markdown_row({code(entry.name), is_text(entry.dtype) ? "" : std::to_string(entry.bits),
                          has_range ? describe_range(entry.dtype) : ""});
  }
  return text;
}

std::string rules_section() {
  std::string text =
      "\n## Rules\n\n`tenvert explain RULE` gives the reason, with a bad and a good example.\n" +
      markdown_head({"Rule", "Meaning"});
  for (const RuleInfo& rule : all_rules())
    text += markdown_row({code(rule.id), prose(rule.summary)});
  return text;
}

std::string server_row(std::string title, const std::function<std::string(const Server&)>& cell) {
  Texts cells = {std::move(title)};
  for (const Server& server : all_servers()) cells.push_back(cell(server));
  return markdown_row(cells);
}

std::string marked(std::string text, Evidence evidence) {
  if (evidence == Evidence::kRead) return text;
  return fmt::format("{} ({})", text, evidence_word(evidence));
}

std::string transport_rows(const std::string& name, Transport Server::*way) {
  return server_row(name + " requests",
                    [&](const Server& server) { return codes((server.*way).requests); }) +
         server_row(name + " dtypes",
                    [&](const Server& server) { return describe_dtypes(server.*way); }) +
         server_row(name + " size limit", [&](const Server& server) {
           const SizeLimit& limit = (server.*way).limit;
           return limit.bytes ? marked(human_size(*limit.bytes), limit.evidence) : "none found";
         });
}

std::string servers_section() {
  Texts titles = {"Case"};
  for (const Server& server : all_servers()) titles.push_back(code(server.name));
  std::string text =
      "\n## Servers\n\n[Servers](servers.md) says how these are known. Of each list of requests, "
      "the first is written.\n" +
      markdown_head(titles) + transport_rows("REST", &Server::rest) +
      transport_rows("gRPC", &Server::grpc);
  for (const ServerRule& rule : all_server_rules()) {
    text += server_row(prose(rule.text), [&](const Server& server) {
      const Behavior& behavior = server.behavior(rule.topic);
      return marked(answer_word(behavior.answer), behavior.evidence);
    });
  }
  return text;
}

}  // namespace

std::string reference_page(const std::vector<CommandInfo>& commands) {
  return "# Reference\n\n`tenvert completion markdown` writes this page from the program's own "
         "tables.\n" +
         commands_section(commands) + options_section(commands) + formats_section() +
         dtypes_section() + rules_section() + servers_section();
}

}  // namespace tenvert
