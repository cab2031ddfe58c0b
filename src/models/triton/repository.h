#pragma once

#include "models/triton/model_folder.h"

namespace tenvert {

// Checks each model of a Triton repository, in the order of their names. Given one model's folder,
// it checks that, and looks for the steps of an ensemble beside it. Throws UsageError.
std::vector<ModelFolder> check_repository(const std::filesystem::path& folder,
                                          const ModelReaders& readers, EnumSet<Rule> ignored);

}  // namespace tenvert
