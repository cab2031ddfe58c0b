// The checks of models themselves, for the commands that share them.
#pragma once

#include "cli/command.h"
#include "cli/input_file.h"
#include "models/changes.h"
#include "report/file_result.h"

namespace tenvert {

// A result for each config of each model. Throws UsageError if the folder is missing.
std::vector<FileResult> check_model_repository(const std::string& folder, EnumSet<Rule> ignored,
                                               bool config_only, bool strict);

// Checks a file that is a Triton config, by its path or its content. Empty for any other file.
std::optional<FileResult> check_if_config(const InputFile& file, const ReadOptions& options,
                                          EnumSet<Rule> ignored, bool strict);

// An unreadable `model` is reported in the result. An unreadable `old` throws UsageError.
FileResult check_against(const std::string& model, const std::string& old,
                         const Text& signature_name, EnumSet<Rule> ignored, bool strict);

// If the model cannot be read, prints its findings and throws UsageError.
Model read_old_model(const std::string& path, EnumSet<Rule> ignored);

}  // namespace tenvert
