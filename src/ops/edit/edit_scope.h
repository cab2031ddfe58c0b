#pragma once

#include "ops/select.h"

namespace tenvert {

// The tensors that an edit is limited to: the WHICH of WHICH=VALUE.
class EditScope {
 public:
  // Takes "floats=", "integers=" or "GLOB=" off the front of an option's value, if it has one.
  static EditScope take_from(std::string_view& value);

  bool is_everything() const {
    return which_.index() == 0 && std::get<Group>(which_) == Group::kAll;
  }
  // Notes a match, for require_match.
  bool matches(DType dtype, const Path& path);
  // Throws UsageError for a glob that no tensor has matched.
  void require_match(std::string_view option) const;

 private:
  enum class Group { kAll, kFloats, kIntegers };

  std::variant<Group, PathPattern> which_ = Group::kAll;
  bool is_matched_ = false;
};

}  // namespace tenvert
