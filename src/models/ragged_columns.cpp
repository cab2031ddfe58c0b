#include "models/ragged_columns.h"

#include "models/shape_fit.h"

namespace tenvert {

void check_ragged_columns(const Document& document, const Signature& signature,
                          Findings& findings) {
  const SpecIndex index(signature, document.role);
  for_each_terminal(document.root, document.name, [&](const Node& node, const Path& path) {
    const auto* const column = node.get<Ragged>();
    const TensorSpec* const spec = column != nullptr ? index.find(path.text()) : nullptr;
    if (spec == nullptr || !spec->kind.empty()) return;
    const Finding& cause = column->nesting->irregularity;
    if (column->nesting->present && !spec->optional) {
      return findings.error(Rule::kMissingInput, cause.place, cause.message,
                            "the model needs it in every row");
    }
    const Shape shape = column->shape();
    if (!spec->shape || !shape_fits(shape, *spec->shape)) return;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != kAnySize || size_or_any((*spec->shape)[axis]) == kAnySize) continue;
      return findings.error(Rule::kShapeMismatch, cause.place, cause.message,
                            "the model takes shape " + spec->describe_shape());
    }
  });
}

}  // namespace tenvert
