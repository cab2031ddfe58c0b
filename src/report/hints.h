#pragma once

#include <string>

#include "base/hint.h"

namespace tenvert {

// "--select".
std::string_view spelling_of(Flag flag);
// The text of a hint. A shell reads each suggested word in it back as exactly that word.
std::string worded(const Hint& hint);

}  // namespace tenvert
