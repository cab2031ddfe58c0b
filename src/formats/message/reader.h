#pragma once

#include "encoding/proto/any.h"
#include "encoding/proto/decoded.h"
#include "formats/message/catalog.h"

namespace tenvert::message {

// The name of a tensor that is the whole message, where it needs one beside its siblings.
inline constexpr std::string_view kRootTensor = "tensor";

// The tree mirrors the message. What a tensor's message says beside its tensor, such as a name,
// is among the document's siblings, since a tensor has no members. The kJsonMember field of
// such a sibling holds the path of its tensor.
Document read_tree(const Catalog& catalog, const MessageType& type, Decoded& decoded,
                   const ReadContext& context);

// The type of the message in `field`, if that is the value of an Any and its type is known.
std::optional<PayloadType> payload_type(const Message& message, const FieldDescriptor& field,
                                        const MessageType& type);

}  // namespace tenvert::message
