// Which of a user's messages are tensors, told by the names and types of their fields.
#pragma once

#include <optional>
#include <vector>

#include "encoding/proto/fwd.h"

namespace tenvert::message {

// A field that may hold a tensor's values: repeated, or bytes.
struct ValuesField {
  const FieldDescriptor* field = nullptr;
  // The message field around the values, such as `contents`; null if they lie in the tensor itself.
  const FieldDescriptor* container = nullptr;

  bool is_raw() const;
};

// A message with a shape beside its values.
struct TensorFields {
  // The fields from the message down to the sizes.
  std::vector<const FieldDescriptor*> shape;
  const FieldDescriptor* dtype = nullptr;
  std::vector<ValuesField> values;
  // With one of these set, the shape does not count the values, as in a sparse tensor.
  std::vector<const FieldDescriptor*> exemptions;
  // The field of the enclosing message that may hold the bytes of each such tensor, as in OIP.
  const FieldDescriptor* raw_beside = nullptr;

  // Whether `field` is one of the fields that make the tensor, or leads to one of them.
  bool includes(const FieldDescriptor& field) const;
};

std::optional<TensorFields> find_tensor_fields(const Descriptor& type);

}  // namespace tenvert::message
