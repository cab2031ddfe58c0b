#pragma once

#include "formats/schema.h"

namespace tenvert {

// Whether a document is so small that its message could fit no schema, or a wrong schema. A dtype
// and a shape rule that out, and so do many values.
bool may_go_undetected(const Document& document, Format format);

// Gives the --from that an output needs.
void warn_of_ambiguity(Format format, Findings& findings);

// Reads an output as a later command would, and warns unless that command would find the same data.
void warn_unless_detected(const Emitter& output, Format format, Findings& findings);
// Like warn_unless_detected(), for a list whose first message has been read back alone.
void warn_unless_framing_shows(const SharedBytes& output, Format format, Findings& findings);

}  // namespace tenvert
