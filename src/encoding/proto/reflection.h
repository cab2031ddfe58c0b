#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/proto/attachments.h"
#include "encoding/proto/fwd.h"
#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

// A field or an extension; null if there is none.
const FieldDescriptor* field_numbered(const Descriptor& type, int number);
// Finds a field by either spelling, or an extension by its name in brackets.
const FieldDescriptor* find_field(const Descriptor& type, std::string_view name);
// The names to suggest for a misspelt field.
std::vector<std::string_view> field_names(const Descriptor& type, bool snake_case);

// A group goes by the name of its type.
std::string_view text_name(const FieldDescriptor& field);
// A field's key in JSON, or its step in a path. An extension is "[package.name]" in every encoding.
std::string field_key(const FieldDescriptor& field, bool snake_case);

// The path of a field. A map entry's key and value have the entry's own path, and the content of a
// Value, a Struct or a ListValue has the path of that message.
Path path_through(const Path& parent, const FieldDescriptor& field, bool snake_case);

// The fields to write, in the order of their numbers. A map's entry always has a key and a value.
std::vector<const FieldDescriptor*> present_fields(const Message& message,
                                                   const Attachments& attached);

// An empty message of a field's type.
const Message& prototype_of_field(const Message& parent, const FieldDescriptor& field);
// The message of a singular field, or a new item of a repeated one.
Message& inner_message(Message& parent, const FieldDescriptor& field);
// Visits the message of a singular field, or the items of a repeated one.
void for_each_inner(const Message& parent, const FieldDescriptor& field,
                    const std::function<void(const Message&)>& visit);

// A number, bool or enum, or an item of a list of them. A negative integer has its sign extended.
uint64_t number_bits(const Message& message, const FieldDescriptor& field, int index = 0);
// A singular number as JSON spells it, but never quoted. An enum is spelt as its number.
std::string number_text(const Message& message, const FieldDescriptor& field);
// Empty if the field's enum has no such number.
std::optional<std::string_view> enum_name(const FieldDescriptor& field, int number);

// Whether a number that its enum lacks is no value of the field, as in proto2.
bool has_closed_enum(const FieldDescriptor& field);

// The dtype of a field's elements. An enum is int32.
DType dtype_of_field(const FieldDescriptor& field);
// The elements of a repeated field that is no enum, or the bytes of a singular one, borrowed as a
// vector.
Tensor field_values(const Message& message, const FieldDescriptor& field,
                    std::shared_ptr<const void> owner);
// Like field_values(), but returns the attached tensor if the field has one.
Tensor field_content(const Message& message, const FieldDescriptor& field,
                     const Attachments& attached);
// Appends `count` elements, not yet set, to a repeated field of numbers or bools.
char* append_elements(Message& message, const FieldDescriptor& field, size_t count);

// Says that `given` is none of a format's `names` for dtypes, and suggests the one that was meant.
Finding unknown_dtype(const Place& place, std::string_view given,
                      const std::vector<std::string_view>& names);
std::vector<std::string_view> enum_names(const FieldDescriptor& field);
// Like unknown_dtype(), for any enum.
Finding unknown_enum_value(const Place& place, std::string_view given,
                           const FieldDescriptor& field);

}  // namespace tenvert
