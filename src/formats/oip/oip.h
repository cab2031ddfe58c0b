#pragma once

#include "formats/schema.h"

namespace tenvert {

// The Open Inference Protocol of KServe and Triton: a list of named tensors, each with a datatype
// and a shape. Over gRPC the values of all tensors are either typed or raw. Over REST they are
// JSON arrays, or blocks of bytes after the JSON (Triton's binary extension).
extern const Schema kOipRequest;
extern const Schema kOipResponse;

extern const Schema kOipMetadata;

}  // namespace tenvert
