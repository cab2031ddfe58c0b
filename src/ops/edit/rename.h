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
  // Throws UsageError.
  explicit Renames(std::span<const std::string> texts);

  bool empty() const { return steps_.empty(); }

  // A tree keeps its form if only last names change, and otherwise each tensor is named by its new
  // path. Refuses two tensors with one name.
  void apply(Document& document);
  // For a `diff`: a number or a parameter is renamed too, where `other` has the new name.
  void apply_against(Document& document, const Document& other);
  // Warns of each rule that has matched no path so far.
  void warn_of_unmatched(Findings& findings) const;

 private:
  struct Replacement;
  struct Step {
    std::shared_ptr<const Replacement> rule;
    bool is_matched = false;
  };

  std::string renamed(const std::string& path);

  std::vector<Step> steps_;
  std::string first_path_;  // to show what the rules were tried on
};

}  // namespace tenvert
