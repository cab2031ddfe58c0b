// Converts between JSON and the wire form of google.protobuf.Value, which can hold any JSON. The
// conversion is direct, since libprotobuf would make an object of every number.
#pragma once

#include <string>

#include "encoding/json/tree.h"
#include "encoding/proto/rope.h"
#include "tensor/tensor.h"

namespace tenvert {

// Refuses an integer that no double holds, a repeated key, and nesting past protobuf's limit.
void append_value(Rope& out, int field_number, JsonTree& tree, const JsonValue& value,
                  const Path& path);
// A record for each item of an array.
void append_values(Rope& out, int field_number, JsonTree& tree, const JsonValue& array,
                   const Path& path);
// Like append_values() for the rows of a tensor, without making JSON. Declines text, a tensor
// without values, and a tensor whose JSON would be refused.
bool try_append_values(Rope& out, int field_number, const Tensor& rows);

// Compact JSON, in which a whole number has no point and NaN is bare. Refuses bytes that are no
// Value.
std::string value_as_json(Bytes value, const Path& path);
// A JSON array of the Values in a repeated field. The records of `message` must be valid.
SharedBytes values_as_json(Bytes message, int field_number, const Path& path);

}  // namespace tenvert
