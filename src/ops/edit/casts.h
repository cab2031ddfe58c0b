#pragma once

#include "ops/edit/cast.h"
#include "ops/select.h"

namespace tenvert {
// The [WHICH=]DTYPE of each --cast.
class Casts {
 public:
  Casts() = default;
  // Throws UsageError.
  Casts(std::span<const std::string> texts, Rounding rounding);

  bool empty() const { return rules_.empty(); }
  Rounding rounding() const { return rounding_; }
  void apply(Node& tree, const Path& path, Findings& findings);
  // Throws UsageError for a glob that no tensor has matched.
  void require_matches() const;

 private:
  enum class Group { kAll, kFloats, kIntegers };

  struct Choice {
    std::variant<Group, PathPattern> which;
    DType dtype;
    bool is_matched = false;

    bool matches(DType given, const Path& path) const;
  };

  std::vector<Choice> rules_;
  Rounding rounding_ = Rounding::kRefused;
};

}  // namespace tenvert
