#pragma once

#include <functional>

#include "pipeline/checks.h"

namespace tenvert {

// Whether a file passes, with the findings of its detection so far.
using ServerTrial = std::function<bool(const Source&, size_t file_size, const Checks&, Findings&)>;

// For a file that has failed `checks` without a server: names the servers with which it passes
// `trial`. Empty if there is none.
Hint server_advice(const Input& input, const Source& source, const ReadOptions& options,
                   const Checks& checks, EnumSet<Rule> ignored, const ServerTrial& trial);

}  // namespace tenvert
