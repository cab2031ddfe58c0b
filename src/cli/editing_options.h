#pragma once

#include "cli/command.h"
#include "ops/edit/edits.h"

namespace tenvert {
struct EditingOptions {
  Texts rename;
  TypedOptions typed;
  bool lossy = false;

  void define(const Parser& parser);
  // Throws UsageError.
  Edits parse() const;
};

}  // namespace tenvert
