#include "ops/edit/edits.h"

#include <algorithm>

#include "ops/edit/axes.h"

namespace tenvert {
namespace {

// A tensor that `edit` refuses stays as it is, beside its finding.
void edit_each(Node& tree, const Path& path, Findings& findings, const TensorTransform& edit) {
  const auto attempt = [&](Tensor tensor, const Place& place) {
    findings.attempt([&] { tensor = edit(tensor, place); });
    return tensor;
  };
  transform_tensors(tree, path, attempt, [&](const Place& place) {
    if (findings.has_errors()) return;
    findings.warn(
        Rule::kLossy, place,
        "the columns of these rows now differ in length, so they become a list of columns",
        Hint("an edit applies to each column; pick one with {}", Flag::kSelect));
  });
}

// Refuses a ragged column, which has no axes, and rows that stayed JSON.
void require_editable(const Node& tree) {
  try {
    require_tensors(tree);
  } catch (DataError& data_error) {
    data_error.finding.help =
        Hint("only a tensor can be edited; pick the others with {}", Flag::kSelect);
    throw;
  }
}

}  // namespace

void Edits::edit_before_join(Node& tree, const Path& path, Findings& findings) const {
  const bool scales_by_axis = scaling.subtrahends.size() > 1 || scaling.divisors.size() > 1;
  if (changes_shapes() || scales_by_axis) require_editable(tree);
  if (slice && slice->picks_one_row()) rows_to_lists(tree);
  const bool stacks_in_front = join && join->along == Join::Along::kNewAxis && join->axis == 0;
  edit_each(tree, path, findings, [&](Tensor tensor, const Place& place) {
    if (slice) tensor = slice->apply(tensor, place);
    scaling.require_fit(tensor, place);
    // --transpose goes before the scaling: the result is the same, and stored values transpose
    // faster than computed ones.
    size_t scaled_axis = tensor.ndim() - 1;
    if (axes) {
      const std::vector<size_t> order = permutation(tensor, *axes, stacks_in_front, place);
      scaled_axis = static_cast<size_t>(std::ranges::find(order, scaled_axis) - order.begin());
      tensor = transposed(tensor, order);
    }
    if (!scaling.empty()) tensor = scaling.apply(tensor, scaled_axis, place);
    if (squeezes) tensor = squeezed(tensor);
    // All in one pass, since the columns of rows need agree only in their final shapes.
    return shape && !join ? reshaped(tensor, *shape, place) : tensor;
  });
}

void Edits::apply(Node& tree, const Path& path, Findings& findings) {
  if (empty()) return;
  edit_before_join(tree, path, findings);
  if (!findings.has_errors()) casts.apply(tree, path, findings);
}

void Edits::apply(Document& document, Findings& findings) {
  if (document.root.is<JsonText>() && !empty()) require_editable(document.root);
  renames.apply(document);
  if (!join) return apply(document.root, document.name, findings);
  rows_to_lists(document.root);
  edit_before_join(document.root, document.name, findings);
  if (findings.has_errors()) return;
  const std::vector<Leaf> parts = leaves(document.root, document.name);
  const Tensor joined = join->apply(parts, casts.rounding());
  const Path& first = parts[0].place.path;
  const bool share_a_name =
      std::ranges::all_of(parts, [&](const Leaf& part) { return part.place.path == first; });
  document.name = share_a_name && !first.text().ends_with(']') ? first.text() : "";
  document.root = {shape ? reshaped(joined, *shape, {document.name}) : joined};
  casts.apply(document.root, document.name, findings);
}

}  // namespace tenvert
