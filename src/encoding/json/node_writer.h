#pragma once

#include "document/node.h"
#include "encoding/json/value.h"
#include "encoding/json/writer.h"
#include "findings/finding.h"

// Writes a tree of tensors as bare arrays and objects, with bare NaN and 64-bit integers, and bytes
// as {"b64": ...}. Each check_ function refuses what the matching writer cannot express.
namespace tenvert {

void check_nested(const Node& node, const Path& path = {});
// A list of tensors of several shapes looks like one ragged tensor to whoever reads it.
void warn_of_ragged_lists(const Node& node, const Path& path, Findings& findings);
void write_nested(JsonWriter& json, const Node& node);
std::string nested_text(const Node& node);

// Whether `value` holds a bare NaN or Infinity.
bool has_non_finite(const JsonValue& value);

// A row holds one entry of the first dimension of every tensor.
void check_rows(const Node& node, Findings& findings);
void write_rows(JsonWriter& json, const Node& node);
void write_row_lines(const Sink& sink, const Node& node);

}  // namespace tenvert
