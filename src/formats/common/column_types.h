#pragma once

#include "document/signature.h"
#include "encoding/json/value.h"
#include "findings/path.h"

namespace tenvert {

// Reads a type in MLflow's JSON, such as {"type": "array", "items": {"type": "string"}}.
ColumnType read_column_type(const JsonValue& value, const Path& path);
// Whether a type in MLflow's JSON says that its value may be left out.
bool is_marked_optional(const JsonValue& value);

// Gives the spec its type, with the dtype and the shape of a column of that type.
void make_column(TensorSpec& spec, ColumnType type);

// Refuses a signature that MLflow would not load.
void require_mlflow_form(const Signature& signature);

}  // namespace tenvert
