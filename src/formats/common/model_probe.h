#pragma once

#include "formats/schema.h"

namespace tenvert {

// A valid file of another kind may have a model's name too.
inline bool is_damaged_model(const Schema& schema, const Input& input) {
  if (!schema.is_named_like(input.path)) return false;
  Findings findings;
  const bool is_sound =
      findings.attempt([&] { schema.model.value().read(input.bytes(), findings); });
  return !is_sound;
}

}  // namespace tenvert
