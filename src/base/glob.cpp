#include "base/glob.h"

#include <fnmatch.h>

namespace tenvert {

bool matches_glob(const std::string& pattern, const std::string& text, HiddenNames hidden) {
  const int flags = hidden == HiddenNames::kSkip ? FNM_PERIOD : 0;
  return ::fnmatch(pattern.c_str(), text.c_str(), flags) == 0;
}

}  // namespace tenvert
