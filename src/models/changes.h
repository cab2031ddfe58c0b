#pragma once

#include "document/signature.h"
#include "findings/finding.h"

namespace tenvert {

// One difference between two models, as a client meets it.
struct Change {
  Path path;  // "inputs.x", after the signature's name where there are several
  std::string message;
  std::optional<Hint> remedy;  // what a client must do; unset if the change is compatible

  bool is_breaking() const { return remedy.has_value(); }
};

// The changes of every signature, or of the named one. Throws UsageError if neither model has it.
std::vector<Change> changes_since(const Model& old, const Model& model,
                                  const std::optional<std::string>& signature_name);

void report_breaking(std::span<const Change> changes, Findings& findings);

}  // namespace tenvert
