#pragma once

#include "cli/comparing.h"
#include "cli/validation.h"

namespace tenvert {

// The files of a check, held against the ones that they must equal.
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
