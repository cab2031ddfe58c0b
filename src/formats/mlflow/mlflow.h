#pragma once

#include "formats/schema.h"

namespace tenvert {

// The tables that MLflow's scoring server takes, which are pandas' split and records forms. With an
// MLflow model as the signature, this schema reads the server's other bodies too.
extern const Schema kMlflow;
// The MLmodel file, which holds a model's signature.
extern const Schema kMlflowModel;

}  // namespace tenvert
