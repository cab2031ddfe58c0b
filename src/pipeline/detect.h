#pragma once

#include "encoding/json/value.h"
#include "formats/table.h"

namespace tenvert {

// Detection is one ordered list, in detect.cpp. Detection gives a format, refuses a known but
// unsupported format by name, or finds nothing. A format that the options state is taken on trust.

// For a file that has been unwrapped. The answer is a format with a layout of its own, or else an
// encoding, whose content tells the schema.
Format detect_file(const Input& input, const ReadOptions& options);
// Whether the file has the magic bytes of some format.
bool has_known_magic(const Input& input, const ReadOptions& options);

// The schema or the model whose keys a value has. Null if there is none, and the value is `plain`.
const Schema* detect_json(const JsonValue& value);
// Like detect_json() without the models, which stand neither in a list nor on a line.
const Schema* detect_json_tensors(const JsonValue& value);
// `mlflow` for JSON that is a body only because the signature is an MLflow model; otherwise null.
const Schema* detect_invocation(const JsonValue& value, const ReadOptions& options);
// The schema whose rows such lines are; null if each line is a document.
const Schema* detect_json_row(const JsonValue& line, bool has_lines);
const Schema& plain_schema();

}  // namespace tenvert
