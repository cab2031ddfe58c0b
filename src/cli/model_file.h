#pragma once

#include "cli/input_file.h"

namespace tenvert {

// Takes a folder too. A file that is no model is a finding. Of the faults in reading it, only
// unknown-field can be ignored: with any other, there is no signature to rely on.
InputFile open_model(const std::string& path, EnumSet<Rule> ignored = {});
// The same, for a model that several checks of one run may name. Each caller gets its own findings.
InputFile open_model_once(const std::string& path, EnumSet<Rule> ignored);

}  // namespace tenvert
