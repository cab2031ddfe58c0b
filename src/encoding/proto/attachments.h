#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "encoding/proto/fwd.h"
#include "tensor/tensor.h"

namespace tenvert {

// Tensors that stand for the content of fields, so that values never enter a message. A tensor is
// the elements of a repeated field, in any dtype that the field's type holds. In a bytes field,
// numbers are one entry: their storage. A repeated field of messages takes their binary forms, just
// as libprotobuf would write them.
class Attachments {
 public:
  void add(const Message& message, int field_number, Tensor values);
  // Removes the tensors of one field, or of the whole message if `field` is null.
  void remove(const Message& message, const FieldDescriptor* field);

  bool empty() const { return fields_.empty(); }
  // Returns several tensors only for the entries of a repeated bytes field.
  std::span<const Tensor> find(const Message& message, int field_number) const;
  // The fields in the order of their numbers, without those that protobuf omits for being empty.
  std::vector<const FieldDescriptor*> set_fields(const Message& message) const;
  // The least size of the attachments on the wire, which is known without reading any number.
  size_t least_size() const;

 private:
  struct Field {
    const FieldDescriptor* descriptor;
    std::vector<Tensor> tensors;
  };

  std::map<std::pair<const Message*, int>, Field> fields_;
};

// Whether `values` are one entry of a bytes field, and not its elements.
bool is_block(const FieldDescriptor& field, const Tensor& values);

}  // namespace tenvert
