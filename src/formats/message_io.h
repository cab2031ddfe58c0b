#pragma once

#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "formats/schema.h"

// What happens around every MessageCodec.
namespace tenvert {

// Reads the tensors and the fields in the schema's slots, and keeps the message as the original.
Document read_message(const Schema& schema, Decoded& decoded, const ReadContext& context);

// Within one schema this is the very message that was read, so nothing is added or dropped.
Draft draft_message(const Document& document, const WriteContext& context);

// Whether draft_message would use the original.
bool keeps_original(const Document& document, const WriteContext& context);

}  // namespace tenvert
