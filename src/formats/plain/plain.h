// JSON that states no dtype and no shape: bare arrays and objects, and the row bodies of Vertex
// :predict, TF Serving and KServe v1, where each instance is one entry of a batch.
#pragma once

#include "formats/schema.h"

namespace tenvert {

extern const Schema kPlain;
extern const Schema kInstances;
extern const Schema kPredictions;

}  // namespace tenvert
