#pragma once

#include "document/node.h"
#include "ops/edit/cast.h"

namespace tenvert {

// Gives bare numbers the dtypes of an Example's features: bools become int64, and float64 becomes
// float32. Unless rounding is allowed, a decimal must equal its float32, or be what that prints as.
void round_to_features(Node& tree, const Path& path, Rounding rounding);

}  // namespace tenvert
