#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/proto/fwd.h"
#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

// This layer takes less than all of protobuf. What it lacks in a message, if anything; the contract
// tests ask that of every schema.
std::optional<std::string> find_unsupported(const Descriptor& type);
inline constexpr int kMostFields = 32;

// Whether a field stands for a map: see Pair in formats/vertex/vertex.proto.
bool is_map(const FieldDescriptor& field);

// Whether a field holds a tensor's values, which a reader must then ask a MessageView for. Their
// names end in _val, _data, _content or _contents.
bool holds_tensor_values(const FieldDescriptor& field);
bool is_shape(const FieldDescriptor& field);

// Whether its JSON is the bare value of its one field.
bool is_wrapper(const Descriptor& type);
// At any depth. Only the binary encoding keeps them.
bool has_unknown_fields(const Message& message);

// By either spelling.
const FieldDescriptor* find_field(const Descriptor& type, std::string_view name);
// The names to suggest for a misspelt one.
std::vector<std::string_view> field_names(const Descriptor& type, bool snake_case);

// An empty message of a field's type.
const Message& prototype_of_field(const FieldDescriptor& field);
// The dtype of a field's elements. An enum is int32.
DType dtype_of_field(const FieldDescriptor& field);
// The elements of a repeated field, or the bytes of a singular one, borrowed as a vector.
Tensor field_values(const Message& message, const FieldDescriptor& field,
                    std::shared_ptr<const void> owner);
// Appends `count` elements, not yet set, to a repeated field of numbers or bools.
char* append_elements(Message& message, const FieldDescriptor& field, size_t count);

// Gives every map the form that libprotobuf writes: sorted, with the last of equal keys, and both
// halves present. Refuses strings that are not UTF-8, and nesting past protobuf's limit.
void normalize(Message& message, Findings& findings);

// Says that `given` is none of a format's `names` for dtypes, and suggests the one that was meant.
Finding unknown_dtype(const Place& place, std::string_view given,
                      const std::vector<std::string_view>& names);
std::vector<std::string_view> enum_names(const FieldDescriptor& field);
// The same for any enum, whether of dtypes or not.
Finding unknown_enum_value(const Place& place, std::string_view given,
                           const FieldDescriptor& field);

}  // namespace tenvert
