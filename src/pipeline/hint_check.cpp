#include "pipeline/hint_check.h"

#include <fmt/format.h>

#include "base/failure.h"

namespace tenvert {

void HintCheck::observe(const Document& document) {
  if (!options_.dtype && !options_.shape) return;
  for_each_terminal(document.tree(), "", [&](const Node& node, const std::string&) {
    const Tensor* const tensor = node.values();
    if (tensor == nullptr) return;
    if (!first_) first_ = tensor->type();
    has_numbers_ = has_numbers_ || (!is_text(tensor->dtype()) && tensor->dtype() != DType::kBool);
    has_dtype_ = has_dtype_ || tensor->dtype() == options_.dtype;
    has_shape_ = has_shape_ || tensor->shape() == options_.shape;
  });
}

void HintCheck::reject_unused() const {
  if (!first_) return;
  if (options_.dtype && options_.expected == nullptr && !has_dtype_ && has_numbers_) {
    throw Failure(fmt::format("--dtype {} does not apply here: the input is read as {}",
                              name_of(*options_.dtype), name_of(first_->dtype())),
                  fmt::format("to change it, use --cast {}", name_of(*options_.dtype)));
  }
  if (options_.shape && !has_shape_) {
    throw Failure("--shape is for one tensor that states none, and this has shape " +
                      format_shape(first_->shape()),
                  "to change it, use --reshape");
  }
}

}  // namespace tenvert
