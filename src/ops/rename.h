#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "document/document.h"

namespace tenvert {
// The REGEX=TEXT of each --rename.
class Renames {
 public:
  Renames() = default;
  // Throws Failure.
  explicit Renames(std::span<const std::string> texts);

  bool empty() const { return rules_.empty(); }
  std::string apply(std::string path) const;
  // A tree keeps its form if only last names change, and otherwise each tensor is named by its new
  // path. Refuses two tensors with one name.
  void apply(Document& document) const;

 private:
  struct Replacement;
  std::vector<std::shared_ptr<const Replacement>> rules_;
};

// For whoever renames paths alone: refuses the second tensor that gets a name.
[[noreturn]] void refuse_shared_name(const std::string& first, const std::string& second,
                                     const std::string& name);

}  // namespace tenvert
