#pragma once

#include "models/triton/config.h"

namespace tenvert {

// Holds a complete config against its ONNX model, as Triton's backend does when it loads `file`.
void check_onnx_agreement(const ModelConfig& config, const Signature& model, std::string_view file,
                          Findings& findings);

}  // namespace tenvert
