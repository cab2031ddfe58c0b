#pragma once

#include "pipeline/source.h"

namespace tenvert {

// Messages of one schema, each in a TFRecord's record, in a gRPC frame or behind its length.
void open_framed(Encoding framing, const ReadContext& context, Source& source);

// A TFRecord of logged calls.
void open_log(const Schema& schema, const ReadContext& context, Source& source);

}  // namespace tenvert
