#pragma once

#include "pipeline/source.h"

namespace tenvert {

// A file of JSON: one document, a list of them, or lines that are the rows of one.
void open_json(const ReadContext& context, Source& source);

}  // namespace tenvert
