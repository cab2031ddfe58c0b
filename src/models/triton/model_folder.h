#pragma once

#include <filesystem>

#include "base/input.h"
#include "models/triton/config.h"
#include "models/triton/layout.h"

namespace tenvert {

struct RepositoryOptions {
  ModelReaders readers;
  EnumSet<Rule> ignored;
  // The versions are elsewhere, with the weights.
  bool config_only = false;
  // The config may be a copy, so a fault of its surroundings is only a warning.
  bool may_be_moved = false;
};

// One model of a Triton repository, and what would stop it from loading.
struct ModelFolder {
  Input input;  // the config, or just the folder's path
  Findings findings;
  std::string failure;  // why a file could not be read at all
  // The config as Triton would complete it. Empty if the config cannot be read.
  std::optional<ModelConfig> config;
  std::optional<std::vector<int64_t>> served_versions;  // empty if the versions are not known
  // The model has no config, and only configs are checked.
  bool is_skipped = false;
};

// Runs the checks that need no other model: layout, versions, the config, and agreement with ONNX.
ModelFolder check_model_folder(const ConfigPath& path, const RepositoryOptions& options);

// All that a config shows by itself, without a folder.
void check_lone_config(const ModelConfig& config, Findings& findings);

}  // namespace tenvert
