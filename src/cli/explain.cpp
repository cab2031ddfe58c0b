#include <fmt/format.h>

#include "cli/arguments.h"
#include "cli/console.h"
#include "report/table.h"

namespace tenvert {

Exit explain_command(const Arguments& arguments) {
  const Style& style = output_style();
  std::vector<Row> rows;
  for (const RuleInfo& rule : all_rules())
    rows.push_back({{std::string(rule.id)}, {std::string(rule.summary)}});
  std::string text =
      arguments.operands.empty() ? render_table({{"RULE"}, {"MEANING"}}, rows, style) : "";
  for (const std::string& id : arguments.operands) {
    const RuleInfo& rule = info(parse_rule(id));
    text += fmt::format("{}{}: {}\n\n{}\n{}\n  {}\n\n{}\n  {}\n", text.empty() ? "" : "\n",
                        style.paint(Ink::kBold, rule.id), rule.summary,
                        wrapped(rule.reason, std::min<size_t>(style.width, 80)),
                        style.paint(Ink::kRed, "Bad:"), rule.bad_example,
                        style.paint(Ink::kGreen, "Good:"), rule.good_example);
  }
  print(text);
  return Exit::kDone;
}

}  // namespace tenvert
