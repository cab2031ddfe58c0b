#pragma once

#include "encoding/proto/decoded.h"
#include "formats/message/catalog.h"

namespace tenvert::message {

// The name of a tensor that is the whole message, where it needs one beside its siblings.
inline constexpr std::string_view kRootTensor = "tensor";

// The tree mirrors the message. What a tensor's message says beside its tensor, such as a name,
// is among the document's siblings, since a tensor has no members.
Document read_tree(const Catalog& catalog, const MessageType& type, Decoded& decoded,
                   const ReadContext& context);

// An empty message of the type that an Any names. Null for another message, or an unknown type.
const Message* payload_prototype(const Message& any);

}  // namespace tenvert::message
