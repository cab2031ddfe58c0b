#pragma once

#include "encoding/proto/decoded.h"
#include "formats/schema.h"
#include "pipeline/source.h"

namespace tenvert {

// A binary or text proto. Neither names its schema, and one schema's bytes often parse as
// another's. So schemas are ranked by structure, and by validity only last: a broken tensor of one
// schema must not pass as a sound one of another.
void open_message(Encoding encoding, const ReadContext& context, Source& source);

// The same for one binary message within a file. Refuses one that fits no schema, or several.
const Schema& identify_message(const SharedBytes& bytes, const ReadContext& context);

// Whether the bytes are just what some schema's own writers would make.
bool is_canonical_message(Bytes bytes);

Entry read_encoded(const Schema& schema, Encoding encoding, const SharedBytes& bytes,
                   const ReadContext& context, Access access = {});
Entry read_decoded(const Schema& schema, Decoded decoded, const ReadContext& context);

}  // namespace tenvert
