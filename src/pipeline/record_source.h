#pragma once

#include "pipeline/source.h"

namespace tenvert {

// A TFRecord of logged messages.
void open_log(const Schema& schema, const ReadContext& context, Source& source);

}  // namespace tenvert
