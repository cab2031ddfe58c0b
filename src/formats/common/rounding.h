#pragma once

#include "document/node.h"
#include "ops/edit/cast.h"

namespace tenvert {

// Converts bare float64 numbers. Unless rounding is allowed, a decimal must equal its float32, or
// be the text that the float32 prints as. `advice` follows the option that allows rounding.
Tensor as_float32(const Tensor& numbers, Rounding rounding, const Place& place,
                  const Hint& advice = {});

// Gives bare numbers the dtypes of an Example's features: bools become int64, and float64 becomes
// float32.
void round_to_features(Node& tree, const Path& path, Rounding rounding);

}  // namespace tenvert
