#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "formats/message/tensor_fields.h"
#include "formats/schema.h"

namespace tenvert {

struct ProtoFiles;

// How a message held a tensor, so that it is written back in the same form.
struct TensorOrigin {
  const Descriptor* type = nullptr;
  // For a message with a shape. The field is null if the bytes lay beside the message.
  message::ValuesField values;
  std::string dtype_name;  // empty if none was stated
  bool knows_dtype = false;
  bool lacks_shape = false;  // the tensor was therefore read as a vector
  // A known message, which is written again as it was unless its tensors have changed.
  std::shared_ptr<const Decoded> known;
  Node as_read;
  // The message's other fields are siblings, whose names are this prefix and then one of these.
  std::string prefix;
  std::vector<std::string> extras;
};

namespace message {

// The messages of the user's files that are tensors.
class Catalog {
 public:
  // `known` are the schemas whose messages are recognized by their full names.
  Catalog(const ProtoFiles& files, std::span<const Schema* const> known);

  // These look-ups return null for any other message.
  const Schema* known(const Descriptor& type) const;
  const TensorFields* shaped(const Descriptor& type) const;
  bool is_tensor(const Descriptor& type) const {
    return known(type) != nullptr || shaped(type) != nullptr;
  }

  // Whether a field of a known message says something beside its tensor, as a name does.
  bool is_extra(const FieldDescriptor& field) const;
  // Whether a change to this field alone may leave a tensor at odds with its shape.
  bool is_part_of_tensor(const FieldDescriptor& field) const {
    return tensor_parts_.contains(&field);
  }
  FieldUse operator()(const FieldDescriptor& field) const;

 private:
  void add_parts(const Descriptor& type, const TensorFields* fields);

  std::unordered_map<const Descriptor*, const Schema*> known_;
  std::unordered_map<const Descriptor*, TensorFields> shaped_;
  std::unordered_set<const FieldDescriptor*> tensor_parts_;
};

}  // namespace message
}  // namespace tenvert
