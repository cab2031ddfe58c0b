#pragma once

#include "cli/command.h"
#include "ops/edit/edits.h"

namespace tenvert {
struct EditingOptions {
  Texts rename, cast;
  Text slice, subtract, divide, transpose, stack, concat, reshape;
  bool squeeze = false;
  bool lossy = false;

  void define(const Parser& parser);
  // Throws UsageError.
  Edits parse() const;
};

}  // namespace tenvert
