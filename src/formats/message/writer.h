#pragma once

#include "encoding/proto/draft.h"
#include "formats/message/catalog.h"

namespace tenvert::message {

// Puts each tensor into the field that its path names.
Draft write_tree(const Catalog& catalog, const MessageType& type, const Document& document,
                 const WriteContext& context);

// Applies the document's --set fields. Throws UsageError.
void set_fields(const Catalog& catalog, const MessageType& type, const Document& document,
                const WriteContext& context, Draft& draft);

// Reads the draft back, for a tensor whose fields were given one by one and may not agree.
void check_draft(const Catalog& catalog, const MessageType& type, Draft draft, Findings& findings);

}  // namespace tenvert::message
