#include "pipeline/stated_type_check.h"

#include <fmt/format.h>

#include "base/usage_error.h"

namespace tenvert {

void StatedTypeCheck::observe(const Document& document) {
  if (!options_.dtype && !options_.shape) return;
  for_each_terminal(document.tree(), "", [&](const Node& node, const Path&) {
    const Tensor* const tensor = node.values();
    if (tensor == nullptr) return;
    if (!first_) first_ = tensor->type();
    has_numbers_ = has_numbers_ || (!is_text(tensor->dtype()) && tensor->dtype() != DType::kBool);
    has_dtype_ = has_dtype_ || tensor->dtype() == options_.dtype;
    has_shape_ = has_shape_ || tensor->shape() == options_.shape;
  });
}

void StatedTypeCheck::reject_unused() const {
  if (!first_) return;
  if (options_.dtype && options_.expected == nullptr && !has_dtype_ && has_numbers_) {
    throw UsageError(fmt::format("--dtype {} does not apply here: the input is read as {}",
                                 name_of(*options_.dtype), name_of(first_->dtype())),
                     Hint("to change it, use {}", Option{Flag::kCast, name_of(*options_.dtype)}));
  }
  if (options_.shape && !has_shape_) {
    throw UsageError("--shape is for one tensor that states none, and this has shape " +
                         format_shape(first_->shape()),
                     Hint("to change it, use {}", Flag::kReshape));
  }
}

}  // namespace tenvert
