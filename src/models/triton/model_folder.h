#pragma once

#include <filesystem>

#include "base/input.h"
#include "models/triton/config.h"
#include "models/triton/layout.h"

namespace tenvert {

// One model of a Triton repository, and what would stop it from loading.
struct ModelFolder {
  Input input;  // the config, or just the folder's path
  Findings findings;
  std::string failure;  // why a file could not be read at all
  // As Triton would complete it. Empty if it cannot be read.
  std::optional<ModelConfig> config;
  std::vector<int64_t> served_versions;
};

// All that needs no other model: layout, versions, the config, and its agreement with ONNX.
ModelFolder check_model_folder(const std::filesystem::path& folder, const ModelReaders& readers,
                               EnumSet<Rule> ignored);

}  // namespace tenvert
