#pragma once

#include "formats/schema.h"

namespace tenvert::mlflow {

// Writes `dataframe_split`, or `inputs` for a model that takes its tensors only so.
JsonBody write_body(const Document& document, const WriteContext& context);

}  // namespace tenvert::mlflow
