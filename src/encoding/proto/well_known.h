// Protobuf's well-known types whose JSON is not the object of their fields.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "encoding/proto/attachments.h"
#include "encoding/proto/fwd.h"

namespace tenvert {

enum class JsonForm {
  kObject,
  kWrapper,     // the bare value of its one field
  kCollection,  // the bare map of a Struct, or list of a ListValue
  kValue,       // the bare value of whichever field is set
  kString,      // a Timestamp, a Duration or a FieldMask
  kAny,
};

// A message that has a well-known name but other fields is an object like any other.
JsonForm json_form(const Descriptor& type);
// Whether the field is of the enum NullValue, whose JSON is null.
bool is_null_value(const FieldDescriptor& field);

// The next three functions are for JsonForm::kString.
// Returns nothing if no string reads back as the message.
std::optional<std::string> well_known_string(const Message& message, const Attachments& attached);
// Returns whether `text` is a string of the message's type.
bool parse_well_known(std::string_view text, Message& message);
// What such a string looks like, as the help of a finding.
std::string_view well_known_help(const Descriptor& type);

}  // namespace tenvert
