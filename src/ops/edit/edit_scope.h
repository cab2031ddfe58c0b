#pragma once

#include "ops/select.h"

namespace tenvert {

// The tensors that an edit is limited to: the WHICH of WHICH=VALUE.
class EditScope {
 public:
  // Takes "floats=", "integers=" or "GLOB=" off the front of an option's value, if it has one.
  static EditScope take_from(std::string_view& value);

  bool is_everything() const { return is(Group::kAll); }
  bool is_integers() const { return is(Group::kIntegers); }
  bool is_glob() const { return std::holds_alternative<PathPattern>(which_); }
  bool may_match(const Path& path) const {
    return !is_glob() || std::get<PathPattern>(which_).matches(path);
  }
  // Notes a match, for require_match.
  bool matches(DType dtype, const Path& path);
  // Throws UsageError for a limit that no tensor has matched.
  void require_match(std::string_view option) const;

 private:
  enum class Group { kAll, kFloats, kIntegers };

  bool is(Group group) const { return !is_glob() && std::get<Group>(which_) == group; }

  std::variant<Group, PathPattern> which_ = Group::kAll;
  bool is_matched_ = false;
};

}  // namespace tenvert
