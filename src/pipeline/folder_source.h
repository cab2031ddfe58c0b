#pragma once

#include "pipeline/parts.h"

namespace tenvert {

// A folder as one document: the checkpoint that it stands for, or else its tensor files under their
// paths. Every other file is among the unread parts. Throws UsageError.
Document read_folder(const std::filesystem::path& folder, Parts& parts, Access access,
                     Findings& findings);

}  // namespace tenvert
