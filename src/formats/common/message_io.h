#pragma once

#include "encoding/proto/decoded.h"
#include "formats/schema.h"

// The fields that every MessageCodec leaves to its schema's slots.
namespace tenvert {

// Reads the tensors, and the fields in the slots.
Document read_message(const Schema& schema, Decoded& decoded, const ReadContext& context);

// For Document::unread. Equal messages have equal `records`.
Unread unknown_fields(SharedBytes records);

// Makes the slots of `message` say what the document's fields do.
void write_slots(Message& message, const Document& document, const WriteContext& context);

}  // namespace tenvert
