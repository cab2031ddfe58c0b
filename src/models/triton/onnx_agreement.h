#pragma once

#include "models/triton/config.h"

namespace tenvert {

// Compares a complete config with its ONNX model, as Triton's backend does when it loads `file`.
void check_onnx_agreement(const ModelConfig& config, const Signature& model, std::string_view file,
                          Findings& findings);

}  // namespace tenvert
