#pragma once

#include "formats/schema.h"

namespace tenvert {

// Tells a model by its content, or by its name if it is damaged. A valid file of another kind may
// have a misleading name.
inline Match probe_model(const Schema& schema, bool (*is_model)(Bytes), const Input& input) {
  if (is_model(input.bytes())) return Match::kLikely;
  if (!schema.is_named_like(input.path)) return Match::kNone;
  Findings findings;
  const bool is_sound =
      findings.attempt([&] { schema.model.value().read(input.bytes(), findings); });
  return is_sound ? Match::kNone : Match::kPossible;
}

}  // namespace tenvert
