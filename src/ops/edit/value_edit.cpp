#include "ops/edit/value_edit.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "tensor/convert.h"

namespace tenvert {

bool ValueEdit::casts_to(DType dtype, const std::optional<Path>& path) const {
  return std::ranges::any_of(casts_, [&](const auto& rule) {
    return rule.second == dtype && (!path || rule.first.may_match(*path));
  });
}

bool ValueEdit::needs_axes(DType dtype, const Path& path) {
  return std::ranges::any_of(steps_, [&](auto& step) {
    return step.second.numbers.size() > 1 && step.first.matches(dtype, path);
  });
}

Tensor ValueEdit::apply(const Tensor& tensor, const Place& place, Rounding rounding,
                        LateCasts* late) {
  const DType given = tensor.dtype();
  std::vector<Step> steps;
  // Arithmetic makes floats, but a run of options for integers goes on with the same tensors.
  bool was_taken_as_integers = true;
  const auto matches = [&](EditScope& scope) {
    const bool is_as_given = steps.empty() || (was_taken_as_integers && scope.is_integers());
    return scope.matches(is_as_given ? given : DType::kFloat64, place.path);
  };
  for (auto& [scope, step] : steps_) {
    if (!matches(scope)) continue;
    steps.push_back(step);
    was_taken_as_integers = was_taken_as_integers && scope.is_integers();
  }
  std::optional<DType> target;
  bool is_bare = false;
  for (auto& [scope, dtype] : casts_) {
    if (!matches(scope)) continue;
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
  return late != nullptr && rounding == Rounding::kAllowed ? late->add(tensor, *target, place)
                                                           : cast(tensor, *target, rounding, place);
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
  // Without floats, there is nothing that floats=float16 would leave undone.
  for (const auto& [scope, dtype] : casts_) {
    if (scope.is_glob()) scope.require_match("--cast");
  }
}

}  // namespace tenvert
