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
  size_t line = 0;  // where it starts, from 1
};

// Every key of a check. Its name is the first of `names`, without dashes.
std::vector<OptionInfo> project_keys();

// With the patterns expanded, and paths that start at the working folder. Throws UsageError.
std::vector<ProjectCheck> read_project(const Input& input);

}  // namespace tenvert
