// The tensor messages of TensorFlow, ONNX and Vertex AI within a user's message. Their own schemas
// read and write them, as generated messages that the fields are copied to and from.
#pragma once

#include "encoding/proto/decoded.h"
#include "formats/message/catalog.h"

namespace tenvert::message {

Node read_known(const Catalog& catalog, Decoded& decoded, const Message& message, const Path& path,
                const ReadContext& context, Document& document);

// `type` is that of the whole message, which `message` lies in.
void write_known(const Catalog& catalog, const MessageType& type, const Node& node,
                 const Path& path, const WriteContext& context, Message& message,
                 Attachments& attached);

}  // namespace tenvert::message
