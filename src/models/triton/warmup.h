#pragma once

#include "models/triton/config.h"

namespace tenvert {

// Checks each sample of model_warmup against the config's inputs, as Triton does with a request.
void check_warmups(const ModelConfig& config, Findings& findings);

}  // namespace tenvert
