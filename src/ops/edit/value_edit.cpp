#include "ops/edit/value_edit.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "tensor/convert.h"

namespace tenvert {

bool ValueEdit::casts_to(DType dtype) const {
  return std::ranges::count(casts_, dtype, &std::pair<EditScope, DType>::second) > 0;
}

bool ValueEdit::needs_axes(DType dtype, const Path& path) {
  return std::ranges::any_of(steps_, [&](auto& step) {
    return step.second.numbers.size() > 1 && step.first.matches(dtype, path);
  });
}

Tensor ValueEdit::apply(const Tensor& tensor, const Place& place, Rounding rounding) {
  const DType given = tensor.dtype();
  std::vector<Step> steps;
  for (auto& [scope, step] : steps_) {
    if (scope.matches(given, place.path)) steps.push_back(step);
  }
  std::optional<DType> target;
  bool is_bare = false;
  for (auto& [scope, dtype] : casts_) {
    // Arithmetic has made floats of any numbers.
    if (!scope.matches(steps.empty() ? given : DType::kFloat64, place.path)) continue;
    target = dtype;
    is_bare = scope.is_everything();
  }
  has_floats_ = has_floats_ || is_float(given);
  if (!steps.empty()) return computed(tensor, steps, target, rounding, place);
  if (!target) return tensor;
  if (is_bare && is_integer(given) && is_float(*target) && rounding == Rounding::kAllowed &&
      find_changes(tensor, *target).changed.count > 0) {
    rounded_integers_.push_back(quote(place.path));
    rounded_to_ = *target;
  }
  return cast(tensor, *target, rounding, place);
}

void ValueEdit::warn_of_rounded_integers(Findings& findings) {
  const std::vector<std::string> paths = std::exchange(rounded_integers_, {});
  if (!std::exchange(has_floats_, false) || paths.empty()) return;
  findings.warn(Rule::kLossy, {}, "--cast also rounds the integers of " + first_few(paths),
                Hint("to leave them as they are, use {}",
                     Option{Flag::kCast, fmt::format("floats={}", name_of(rounded_to_))}));
}

void ValueEdit::require_matches() const {
  for (const auto& [scope, step] : steps_) scope.require_match(step.option());
  for (const auto& rule : casts_) rule.first.require_match("--cast");
}

}  // namespace tenvert
