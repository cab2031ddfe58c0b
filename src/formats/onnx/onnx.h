#pragma once

#include "formats/schema.h"

namespace tenvert {

// ONNX's TensorProto, and the containers of its test data. Elements of under 8 bits are packed,
// and the values may lie in another file.
extern const Schema kOnnx;
extern const Schema kOnnxSequence;
extern const Schema kOnnxOptional;

extern const Schema kOnnxModel;

}  // namespace tenvert
