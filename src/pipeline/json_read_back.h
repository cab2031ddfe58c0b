#pragma once

#include "formats/schema.h"

namespace tenvert {

// JSON is detected by its keys, and a tensor's name may be a key of another schema. These functions
// warn if the output would be detected as other data, and give the --from that reads it.

// For a document that is about to be written as a JSON body.
void check_body_reads_back(Document document, const WriteContext& context);
// For rows that `lines` writes, one to a line.
void check_lines_read_back(const Emitter& lines, Format format, Findings& findings);

}  // namespace tenvert
