#include "pipeline/stated_type_check.h"

#include <fmt/format.h>
#include <utility>

#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {

void StatedTypeCheck::observe(const Document& document) {
  if (!options_.states_dtypes() && !options_.shape) return;
  for_each_terminal(document.tree(), "", [&](const Node& node, const Path& path) {
    const Tensor* const tensor = node.values();
    bool is_decided = false;
    for (size_t i = matched_.size(); i-- > 0;) {
      const auto& [pattern, dtype] = options_.named_dtypes[i];
      if (!pattern.matches(path)) continue;
      // A match that a later option overrules, or that could not be read, is no fault of this
      // option.
      const bool is_excused = std::exchange(is_decided, true) || tensor == nullptr;
      if (matched_[i] != dtype) matched_[i] = is_excused ? dtype : tensor->dtype();
    }
    if (tensor == nullptr) return;
    if (!first_) first_ = tensor->type();
    has_numbers_ = has_numbers_ ||
                   (!is_decided && !is_text(tensor->dtype()) && tensor->dtype() != DType::kBool);
    has_dtype_ = has_dtype_ || tensor->dtype() == options_.dtype;
    has_shape_ = has_shape_ || tensor->shape() == options_.shape;
  });
}

void StatedTypeCheck::reject_unused() const {
  if (!first_) return;
  for (size_t i = 0; i < matched_.size(); ++i) {
    const auto& [pattern, dtype] = options_.named_dtypes[i];
    const std::optional<DType> found = matched_[i];
    if (!found) {
      throw UsageError("--dtype " + quote(pattern.text()) + " matches no tensor",
                       "before the = stands a name as the input has it, or a glob");
    }
    if (found == dtype || (is_text(*found) && is_text(dtype))) continue;
    throw UsageError(
        fmt::format("--dtype {} does not apply to {}: it is read as {}", name_of(dtype),
                    quote(pattern.text()), name_of(*found)),
        Hint("to change it, use {}",
             Option{Flag::kCast, fmt::format("{}={}", pattern.text(), name_of(dtype))}));
  }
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
