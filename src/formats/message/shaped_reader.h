#pragma once

#include <optional>

#include "encoding/proto/decoded.h"
#include "formats/message/catalog.h"

namespace tenvert::message {

// Reads a message with a shape as a tensor, and checks the one against the other. `raw` are its
// bytes, if they lie beside it. Empty if this message is no tensor after all, as a sparse one.
std::optional<Node> read_shaped(Decoded& decoded, const Message& message,
                                const TensorFields& fields, const std::optional<SharedBytes>& raw,
                                const Path& path, const ReadContext& context);

}  // namespace tenvert::message
