#include "ops/edit/casts.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/usage_error.h"
#include "tensor/convert.h"

namespace tenvert {
Casts::Casts(std::span<const std::string> texts, Rounding rounding) : rounding_(rounding) {
  for (const std::string& text : texts) {
    const size_t equals = text.rfind('=');
    Choice& rule = rules_.emplace_back(Choice{Group::kAll, parse_dtype(text.substr(equals + 1))});
    if (equals == std::string::npos) continue;
    const std::string which = text.substr(0, equals);
    if (which == "floats" || which == "integers") {
      rule.which = which == "floats" ? Group::kFloats : Group::kIntegers;
    } else {
      rule.which = PathPattern(which);
    }
  }
}

bool Casts::Choice::matches(DType given, const Path& path) const {
  if (const auto* const pattern = std::get_if<PathPattern>(&which)) return pattern->matches(path);
  const Group group = std::get<Group>(which);
  return group == Group::kAll || (group == Group::kFloats ? is_float(given) : is_integer(given));
}

void Casts::apply(Node& tree, const Path& path, Findings& findings) {
  if (empty()) return;
  bool has_floats = false;
  std::vector<std::string> rounded_integers;
  DType rounded_to = DType::kFloat32;
  transform_tensors(tree, path, [&](Tensor tensor, const Place& place) {
    const Choice* last = nullptr;
    for (Choice& rule : rules_) {
      if (!rule.matches(tensor.dtype(), place.path)) continue;
      rule.is_matched = true;
      last = &rule;
    }
    has_floats = has_floats || is_float(tensor.dtype());
    if (last == nullptr) return tensor;
    const auto* const group = std::get_if<Group>(&last->which);
    const bool is_swept_along = group != nullptr && *group == Group::kAll &&
                                is_integer(tensor.dtype()) && is_float(last->dtype);
    if (is_swept_along && rounding_ == Rounding::kAllowed &&
        find_changes(tensor, last->dtype).changed.count > 0) {
      rounded_integers.push_back(quote(place.path));
      rounded_to = last->dtype;
    }
    findings.attempt([&] { tensor = cast(tensor, last->dtype, rounding_, place); });
    return tensor;
  });
  if (!has_floats || rounded_integers.empty()) return;
  findings.warn(Rule::kLossy, {},
                "--cast also rounds the integers of " + first_few(rounded_integers),
                Hint("to leave them as they are, use {}",
                     Option{Flag::kCast, fmt::format("floats={}", name_of(rounded_to))}));
}

void Casts::require_matches() const {
  for (const Choice& rule : rules_) {
    const auto* const pattern = std::get_if<PathPattern>(&rule.which);
    if (pattern == nullptr || rule.is_matched) continue;
    throw UsageError("--cast " + quote(pattern->text()) + " matches no tensor",
                     Hint("before the = stands floats, integers, or a glob for the names after {}",
                          Flag::kRename));
  }
}

}  // namespace tenvert
