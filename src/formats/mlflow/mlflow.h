#pragma once

#include "formats/schema.h"

namespace tenvert {

// The tables that MLflow's scoring server takes, which are pandas' split and records forms.
extern const Schema kMlflow;

}  // namespace tenvert
