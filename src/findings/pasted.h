// What text picks up in a word processor, a web page or a chat, and no parser takes.
#pragma once

#include <optional>
#include <string_view>

#include "findings/finding.h"

namespace tenvert {

// A `syntax` finding, if such a thing starts at `offset`. `language` is "JSON" or the like.
std::optional<Finding> explain_pasted(std::string_view text, size_t offset,
                                      std::string_view language);

}  // namespace tenvert
