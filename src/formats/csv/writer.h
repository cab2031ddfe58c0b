#pragma once

#include "base/sink.h"
#include "formats/options.h"

namespace tenvert::csv {

Emitter write_table(const Document& document, char separator, const WriteContext& context);

}  // namespace tenvert::csv
