#pragma once

#include "models/triton/config.h"

namespace tenvert {

// Checks that an ensemble's tensors flow from its inputs to its outputs, and fit the models on the
// way. `models` has the complete config for each step, or null if that is not known.
void check_ensemble(const ModelConfig& ensemble, std::span<const ModelConfig* const> models,
                    Findings& findings);

}  // namespace tenvert
