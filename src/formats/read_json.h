#pragma once

#include "formats/read.h"

namespace tenvert {

// Reads a file of JSON: one document, a stream of them, or lines that are the rows of one.
void read_json_file(const ReadContext& context, Reading& reading);

}  // namespace tenvert
