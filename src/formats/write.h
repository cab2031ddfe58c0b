#pragma once

#include "base/sink.h"
#include "formats/options.h"
#include "tensor/document.h"

namespace tenvert {

// Makes every check, and returns what writes `contents` in a complete format. Refuses what the
// format cannot hold.
Emitter prepare_output(Contents contents, Format format, const WriteOptions& options,
                       Findings& findings);

// Applies FIELD=TEXT to every document. Throws Failure if the schema has no such field.
void set_field(Contents& contents, const Schema& schema, std::string_view assignment);

}  // namespace tenvert
