#pragma once

#include <optional>

#include "encoding/proto/attachments.h"
#include "formats/message/catalog.h"

namespace tenvert::message {

// The tensor in the dtype that a field has. Refuses a value that would change, unless that
// rounding was asked for.
Tensor fitted(const Tensor& tensor, const FieldDescriptor& field, const Place& place,
              const WriteContext& context);

// Writes a tensor's shape, dtype and values. Returns its bytes instead of writing them, if they go
// beside the message, which they may only if it `is_listed`.
std::optional<Tensor> write_shaped(const Node& node, const TensorFields& fields, bool is_listed,
                                   const Path& path, const WriteContext& context, Message& message,
                                   Attachments& attached);

}  // namespace tenvert::message
