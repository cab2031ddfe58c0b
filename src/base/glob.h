#pragma once

#include <string>

namespace tenvert {

// Whether a wildcard matches a leading period. In a shell it does not.
enum class HiddenNames { kMatch, kSkip };

// The wildcards are *, ? and [...], and they match a slash too.
bool matches_glob(const std::string& pattern, const std::string& text,
                  HiddenNames hidden = HiddenNames::kMatch);

}  // namespace tenvert
