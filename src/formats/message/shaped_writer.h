#pragma once

#include <optional>

#include "encoding/proto/attachments.h"
#include "formats/message/catalog.h"

namespace tenvert::message {

// One tensor on its way into a message with a shape.
class ShapedWriter {
 public:
  ShapedWriter(const Node& node, const TensorFields& fields, const Path& path,
               const WriteContext& context, Message& message);

  // Writes the shape, the dtype and the values.
  void write(Attachments& attached) const;
  // The next two methods are for a message whose bytes may lie beside it. The second returns the
  // bytes.
  bool prefers_beside() const { return prefers_raw(true); }
  Tensor write_all_but_bytes() const;

 private:
  void write_shape() const;
  ValuesField best_list() const;
  // Whether the tensor came from a list, and still has the dtype that it was read with.
  bool is_as_read() const;
  bool prefers_raw(bool goes_beside) const;
  std::optional<std::string> name_of_dtype(DType dtype) const;
  void write_list(const ValuesField& best, Attachments& attached) const;

  Tensor tensor_;
  std::shared_ptr<const TensorOrigin> origin_;  // null unless the tensor came from a user's message
  const TensorFields& fields_;
  Place place_;
  const WriteContext& context_;
  Message& message_;
};

}  // namespace tenvert::message
