#pragma once

#include <filesystem>

#include "models/triton/config.h"

namespace tenvert {

inline constexpr std::string_view kOnnxBackend = "onnxruntime";

// What runs a model.
struct Backend {
  // What the backend fills in of the inputs and outputs that a config leaves out.
  enum class Fills { kNothing, kWholeLists, kAnything, kUnknown };

  std::string_view name;
  std::string_view platform;
  std::string_view file;  // empty if the model's files may have any name
  Fills fills = Fills::kUnknown;
};

// The backend that the config names, or else the one for the files in the folder `version`, which
// may be empty. Null if neither tells. Reports a backend or a platform that does not exist.
const Backend* find_backend(const ModelConfig& config, const std::filesystem::path& version,
                            Findings& findings);
// How to say which backend runs a model.
Hint backend_help();

// Reports what this backend requires or forbids in a config. The backend may be null.
void check_for_backend(const ModelConfig& config, const Backend* backend, Findings& findings);

}  // namespace tenvert
