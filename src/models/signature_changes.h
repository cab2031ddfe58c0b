#pragma once

#include "models/changes.h"

namespace tenvert {

struct ChangeOptions {
  std::string prefix;  // of each path
  // Whether the old signature would have said so, had an input held Examples or image files.
  bool knows_uses = false;
};

std::vector<Change> signature_changes(const Signature& old, const Signature& signature,
                                      const ChangeOptions& options);

}  // namespace tenvert
