#pragma once

#include <span>
#include <string>
#include <vector>

#include "document/node.h"
#include "encoding/proto/decoded.h"
#include "formats/options.h"

namespace tenvert {

// One message inside a decoded one, with what the tensor messages of all schemas have in common:
// values in one of several fields, carried in a type wider than their dtype. Fields go by number.
class MessageView {
 public:
  MessageView(const Decoded& decoded, const Message& message, Path path, const ReadContext& context)
      : decoded_(decoded), message_(message), path_(std::move(path)), context_(context) {}

  const Path& path() const { return path_; }
  const ReadContext& context() const { return context_; }
  // Field 0 is the message itself.
  Place place(int field = 0, std::optional<size_t> index = std::nullopt) const;
  std::string name(int field) const;
  // Where the field that was last read as values is in the text.
  std::optional<size_t> values_offset() const { return values_offset_; }
  bool damaged() const { return decoded_.damaged.contains(&message_); }

  // Runs `read`, and makes a node of its result; an Invalid one if it refuses.
  Node attempt(const std::function<Node()>& read) const;

  // The number of the field among `fields` that is set, or 0. Refuses two set fields.
  int value_field(std::span<const int> fields) const;
  // Refuses values in `found` where a dtype, as the schema calls it, has them in `expected`.
  void require_field(int found, int expected, std::string_view dtype_name) const;
  // The shape that nested JSON arrays gave the values, if they did.
  const Shape* nesting() const;

  // A field's elements as a vector of its own type, or of a narrower one that holds them.
  Tensor values(int field) const;
  // Like values(), but as `dtype`. Floats of under 32 bits are carried as bit patterns. Values out
  // of range are findings.
  Tensor values_as(int field, DType dtype) const;
  // A field's elements as a tensor of `type`. Refuses any other number of them.
  Tensor typed_tensor(int field, const TensorType& type) const {
    return shaped(values_as(field, type.dtype()), field, type);
  }
  Tensor shaped(const Tensor& flat, int field, const TensorType& type) const;
  // A bytes field as the storage of a tensor of `type`.
  Tensor raw_tensor(int field, const TensorType& type) const;

 private:
  const FieldDescriptor& descriptor(int field) const;

  const Decoded& decoded_;
  const Message& message_;
  Path path_;
  const ReadContext& context_;
  mutable std::optional<size_t> values_offset_;
};

// The inverse of values_as, up to the widening that Draft::attach does.
Tensor carried_values(const Tensor& tensor);

}  // namespace tenvert
