// Between JSON and the wire form of google.protobuf.Value, which can say any JSON. It goes there
// directly, since libprotobuf would make an object of every number.
#pragma once

#include <span>
#include <string>

#include "encoding/json/tree.h"

namespace tenvert {

// Refuses an integer that no double holds, a repeated key, and nesting past protobuf's limit.
void append_value(std::string& out, int field_number, JsonTree& tree, const JsonValue& value, const std::string& path);
// A record for each item of an array.
void append_values(std::string& out, int field_number, JsonTree& tree, const JsonValue& array, const std::string& path);

// Compact JSON, in which a whole number has no point and NaN is bare. Refuses bytes that are no
// Value.
std::string value_as_json(Bytes value, const std::string& path);
// The same for an array of them.
std::string values_as_json(std::span<const Bytes> values, const std::string& path);

}  // namespace tenvert
