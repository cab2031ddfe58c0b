#include "ops/edits.h"

namespace tenvert {

void Edits::apply(Node& tree, const std::string& path, Findings& findings) const {
  if (empty()) return;
  // A ragged column has no axes to index.
  try {
    if (slice || shape || tree.is<JsonText>()) leaves(tree);
  } catch (Refusal& refusal) {
    refusal.finding.help = "only a tensor can be edited; pick the others with --select";
    throw;
  }
  if (slice && slice->picks_one_row()) rows_to_lists(tree);
  const auto edit = [&](Tensor tensor, const Place& place) {
    findings.attempt([&] {
      if (slice) tensor = slice->apply(tensor, place);
      if (shape) tensor = reshaped(tensor, *shape, place);
      if (dtype) tensor = cast(tensor, *dtype, rounding, place);
    });
    return tensor;
  };
  transform_tensors(tree, path, edit, [&](const Place& place) {
    if (findings.has_errors()) return;
    findings.warn(
        Rule::kLossy, place,
        "the columns of these rows now differ in length, so they become a list of columns",
        "an edit applies to each column; pick one with --select");
  });
}

}  // namespace tenvert
