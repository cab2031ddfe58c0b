#pragma once

#include "models/triton/model_folder.h"

namespace tenvert {

// Checks each config of each model of a Triton repository, in the order of their names. Given one
// model's folder, checks that model, and looks for the steps of an ensemble in the folders beside
// it. Throws UsageError.
std::vector<ModelFolder> check_repository(const std::filesystem::path& folder,
                                          const RepositoryOptions& options);

// Checks the one config at `file`, for which is_config_path holds, without the model's weights.
ModelFolder check_config_file(const std::filesystem::path& file, RepositoryOptions options);

}  // namespace tenvert
