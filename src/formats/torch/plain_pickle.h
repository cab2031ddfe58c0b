// What pickle.dump and joblib.dump write. It may hold PyTorch's tensors and modules too.
#pragma once

#include "formats/schema.h"

namespace tenvert {

extern const Schema kPickle;

}  // namespace tenvert
