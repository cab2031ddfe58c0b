#include "ops/edit/edit_scope.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {

EditScope EditScope::take_from(std::string_view& value) {
  EditScope scope;
  const size_t equals = value.rfind('=');
  if (equals == std::string_view::npos) return scope;
  const std::string which(value.substr(0, equals));
  value.remove_prefix(equals + 1);
  if (which == "floats" || which == "integers") {
    scope.which_ = which == "floats" ? Group::kFloats : Group::kIntegers;
  } else {
    scope.which_ = PathPattern(which);
  }
  return scope;
}

bool EditScope::matches(DType dtype, const Path& path) {
  const auto* const group = std::get_if<Group>(&which_);
  const bool fits = group == nullptr
                        ? std::get<PathPattern>(which_).matches(path)
                        : *group == Group::kAll ||
                              (*group == Group::kFloats ? is_float(dtype) : is_integer(dtype));
  is_matched_ = is_matched_ || fits;
  return fits;
}

void EditScope::require_match(std::string_view option) const {
  if (is_matched_ || is_everything()) return;
  const auto* const pattern = std::get_if<PathPattern>(&which_);
  const std::string which = pattern != nullptr ? quote(pattern->text())
                            : is_integers()    ? "integers="
                                               : "floats=";
  throw UsageError(fmt::format("{} {} matches no tensor", option, which),
                   Hint("before the = stands floats, integers, or a glob for the names after {}",
                        Flag::kRename));
}

}  // namespace tenvert
