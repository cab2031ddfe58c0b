#include <fmt/format.h>

#include "cli/command.h"
#include "cli/console.h"
#include "report/server_rules.h"
#include "report/table.h"

namespace tenvert {
namespace {

Exit explain(const Texts& ids) {
  const Style& style = output_style();
  std::vector<Row> rows;
  for (const RuleInfo& rule : all_rules())
    rows.push_back({{std::string(rule.id)}, {std::string(rule.summary)}});
  std::string text = ids.empty() ? render_table({{"RULE"}, {"MEANING"}}, rows, style) : "";
  for (const std::string& id : ids) {
    if (const Server* const server = find_server(id)) {
      text += (text.empty() ? "" : "\n") + describe_server(*server, style);
      continue;
    }
    const RuleInfo& rule = info(parse_rule(id));
    text += fmt::format("{}{}: {}\n\n{}\n{}\n  {}\n\n{}\n  {}\n", text.empty() ? "" : "\n",
                        style.paint(Color::kBold, rule.id), rule.summary,
                        wrapped(rule.reason, std::min<size_t>(style.width, 80)),
                        style.paint(Color::kRed, "Bad:"), rule.bad_example,
                        style.paint(Color::kGreen, "Good:"), rule.good_example);
  }
  print(text);
  return Exit::kDone;
}

struct ExplainOptions {
  Texts ids;

  void define(const Parser& parser) {
    parser.operands(ids, "RULE", "Rule ids or servers; without one, all rules are listed",
                    Parser::Count::kAny);
  }
  Exit run() const { return explain(ids); }
};

}  // namespace

constexpr Command kExplainCommand = {"explain", "Give the reason for a rule, with examples",
                                     "tenvert explain element-count\n"
                                     "tenvert explain triton\n",
                                     define_with<ExplainOptions>};

}  // namespace tenvert
