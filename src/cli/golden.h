#pragma once

#include "cli/comparing.h"
#include "cli/validation.h"

namespace tenvert {

// Compares the files of a check with the reference files that they must equal.
struct GoldenCheck {
  Text golden;
  CriteriaOptions criteria;
  // The check's `files` as they are written: each is a file, a folder or a pattern.
  Texts patterns;

  void define(const Parser& parser);
  // Throws UsageError.
  void run(const Validation& validation, Report& report) const;
};

}  // namespace tenvert
