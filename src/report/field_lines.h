#pragma once

#include <span>
#include <utility>

#include "report/style.h"

namespace tenvert {

// At most `most` lines of names and values. If there are more, deeply nested fields under one name
// share a line, since they are a trainer's bookkeeping more often than facts about the file.
std::string render_fields(std::span<const std::pair<std::string, std::string>> fields, size_t most,
                          const Style& style);

}  // namespace tenvert
