#pragma once

#include "encoding/json/value.h"
#include "formats/table.h"

namespace tenvert {

// Detection is one ordered list, in detect.cpp. It answers with a format, refuses a known foreign
// one by its name, or finds none. What the options state is taken without a look.

// For a file that has been unwrapped. The answer is a format with a layout of its own, or else an
// encoding, whose content tells the schema.
Format detect_file(const Input& input, const ReadOptions& options);
// Whether the file has the magic bytes of some format.
bool has_known_magic(const Input& input, const ReadOptions& options);

// The schema or the model whose keys a value has. Null if there is none, and it is `plain`.
const Schema* detect_json(const JsonValue& value);
// The same without the models, which stand neither in a list nor on a line.
const Schema* detect_json_tensors(const JsonValue& value);
// `mlflow` for a body that is one only because an MLflow model is the signature; otherwise null.
const Schema* detect_invocation(const JsonValue& value, const ReadOptions& options);
// The schema whose rows such lines are; null if each line is a document.
const Schema* detect_json_row(const JsonValue& line, bool has_lines);
const Schema& plain_schema();

}  // namespace tenvert
