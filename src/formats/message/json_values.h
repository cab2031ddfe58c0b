// google.protobuf.Value, Struct and ListValue hold JSON, and are read as the tensors of that JSON.
#pragma once

#include "document/node.h"
#include "encoding/proto/fwd.h"

namespace tenvert::message {

enum class JsonType { kNone, kValue, kStruct, kList };
JsonType json_type_of(const Descriptor& type);

// Reads a Value, a Struct or a ListValue.
Node read_json_value(const Message& message);
// Reads a repeated field of Values.
Node read_json_list(const Message& parent, const FieldDescriptor& field);

// A singular field, or one element of a list, as a tensor without dimensions. An enum is its name.
Tensor read_scalar(const Message& message, const FieldDescriptor& field, int index = 0);

}  // namespace tenvert::message
