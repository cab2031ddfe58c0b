#pragma once

#include "document/signature.h"

namespace tenvert {

// Reports what the model's parser would refuse in Examples, whose `columns` are [N, k] or ragged.
// `place` is that of all the Examples.
void check_features(const Struct& columns, size_t rows, const TensorSpec& input, const Place& place,
                    Findings& findings);

}  // namespace tenvert
