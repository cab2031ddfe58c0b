#pragma once

#include "cli/command.h"
#include "ops/edits.h"

namespace tenvert {
struct EditingOptions {
  Texts rename, cast;
  Text slice, subtract, divide, transpose, stack, concat, reshape;
  bool squeeze = false;
  bool lossy = false;

  void define(const Parser& parser);
  // Throws Failure.
  Edits parse() const;
};

}  // namespace tenvert
