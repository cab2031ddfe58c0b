#pragma once

#include <optional>

#include "encoding/proto/decoded.h"
#include "formats/message/catalog.h"

namespace tenvert::message {

// Reads a message with a shape as a tensor, and checks the values against the shape. `raw` has the
// tensor's bytes, if they lie beside the message. Empty if the message is no dense tensor after
// all.
std::optional<Node> read_shaped(Decoded& decoded, const Message& message,
                                const TensorFields& fields, const std::optional<SharedBytes>& raw,
                                const Path& path, const ReadContext& context);

}  // namespace tenvert::message
