#include "report/pairing.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/difference_table.h"
#include "report/hints.h"
#include "report/table.h"

namespace tenvert {

std::string worded_all(std::span<const Option> options) {
  Hint all;
  for (const Option& option : options) all = all.then(option, " ");
  return worded(all);
}

std::string render_mapping(std::span<const Difference* const> pairs, const Style& style) {
  if (pairs.empty()) return "";
  std::vector<Row> rows;
  for (const Difference* const pair : pairs) {
    const std::optional<Metrics>& metrics = pair->metrics;
    rows.push_back({{printable(pair->path.text())},
                    {printable(pair->match->b_path.value().text())},
                    {std::string(name_of(pair->status)),
                     pair->status == Status::kEqual ? Color::kGreen : Color::kRed},
                    {metrics ? shown_error(metrics->rel_l2) : ""},
                    {worded_all(undoing_edits(*pair)), Color::kYellow}});
  }
  Style unlimited = style;
  unlimited.width = SIZE_MAX;
  return render_table({{"A"}, {"B"}, {"STATUS"}, {"REL_L2", Column::Align::kRight}, {"UNDO"}}, rows,
                      unlimited) +
         '\n';
}

std::string render_pairing_advice(const Comparison& comparison, std::string_view file_a,
                                  const Style& style) {
  std::string text;
  if (comparison.first_unpaired && comparison.tensors.size() > 2)
    text += "the first tensor without a partner is " +
            style.paint(Color::kBold, printable(comparison.first_unpaired->text())) +
            (comparison.first_failure ? "; after it, " : "\n");
  if (const auto& first = comparison.first_failure; first && comparison.tensors.size() > 1) {
    text +=
        "the first pair that fails is " + style.paint(Color::kBold, printable(first->path.text()));
    if (first->match && first->match->b_path)
      text += " against " + printable(first->match->b_path->text());
    text += '\n';
  }
  const auto is_ambiguous = [](const Difference& one) {
    return one.status == Status::kAmbiguous && !one.is_excused;
  };
  if (std::ranges::any_of(comparison.tensors, is_ambiguous)) {
    text += "help: " +
            worded(Hint("values cannot tell the ambiguous tensors apart; pair them with {}, or "
                        "leave them out with {}",
                        Flag::kRename, Flag::kExclude)) +
            '\n';
  }
  const auto& recipe = comparison.recipe;
  if (!recipe || (recipe->renames.empty() && recipe->edits.empty())) return text;
  text += "to give A the names and layouts of B:\n  tenvert convert " +
          printable(worded(ShellWord{std::string(file_a)}));
  for (const auto* const options : {&recipe->preparation, &recipe->renames, &recipe->edits}) {
    for (const Option& option : *options) text += " \\\n    " + printable(worded(option));
  }
  return text + " \\\n    -o converted.safetensors\n";
}

}  // namespace tenvert
