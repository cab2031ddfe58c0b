#pragma once

#include "cli/catalog.h"
#include "cli/golden.h"
#include "cli/validation.h"

namespace tenvert {
// One item of the list in a tenvert.yaml.
struct ProjectCheck {
  Validation validation;
  Text against;
  GoldenCheck golden;
  size_t line = 0;  // the check's first line, counted from 1
};

// Every key that a check may have. A key is the first of its `names`, without dashes.
std::vector<OptionInfo> project_keys();

// Returns the checks with patterns expanded, and with paths relative to the working folder. Throws
// UsageError.
std::vector<ProjectCheck> read_project(const Input& input);

}  // namespace tenvert
