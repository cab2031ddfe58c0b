#pragma once

#include "formats/model_format.h"
#include "formats/schema.h"

namespace tenvert {

// TensorFlow's TensorProto, and TF Serving's calls, which hold them in a map by name. The JSON of
// a call is its columnar REST body. A warm-up file is a TFRecord of logged requests.
extern const Schema kTf;
extern const Schema kTfRequest;
extern const Schema kTfResponse;
extern const Schema kTfWarmup;

extern const ModelFormat kSavedModel;
extern const ModelFormat kSavedModelText;
extern const ModelFormat kTfMetadata;

}  // namespace tenvert
