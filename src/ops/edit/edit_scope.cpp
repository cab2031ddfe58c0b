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
  if (const auto* const pattern = std::get_if<PathPattern>(&which_)) {
    const bool fits = pattern->matches(path);
    is_matched_ = is_matched_ || fits;
    return fits;
  }
  const Group group = std::get<Group>(which_);
  return group == Group::kAll || (group == Group::kFloats ? is_float(dtype) : is_integer(dtype));
}

void EditScope::require_match(std::string_view option) const {
  const auto* const pattern = std::get_if<PathPattern>(&which_);
  if (pattern == nullptr || is_matched_) return;
  throw UsageError(fmt::format("{} {} matches no tensor", option, quote(pattern->text())),
                   Hint("before the = stands floats, integers, or a glob for the names after {}",
                        Flag::kRename));
}

}  // namespace tenvert
