#pragma once

#include "document/node.h"

namespace tenvert {
// Bare numbers and bools become what TF Serving makes of them in a feature: float32 and int64.
// Nobody expects 0.1 to survive that, but a whole number that changes is reported, as is a number
// that becomes zero.
void round_to_features(Node& tree, const Path& path, Findings& findings);

}  // namespace tenvert
