#pragma once

#include "formats/schema.h"

// Vertex AI's Tensor, and the requests and responses of its direct and streaming calls. A Tensor
// has no name. It holds flat values in the field of its dtype, raw bytes, a list or a struct.
// Google's own clients leave out the dtype and the shape, so both are inferred when absent.
namespace tenvert {

extern const Schema kVertex;
extern const Schema kVertexRequest;
extern const Schema kVertexResponse;
// The usual call, whose rows are google.protobuf.Value.
extern const Schema kVertexPredictRequest;
extern const Schema kVertexPredictResponse;

}  // namespace tenvert
