#pragma once

#include "formats/schema.h"

namespace tenvert {

// TensorFlow's TensorProto, and TF Serving's calls, which hold them in a map by name. The JSON of
// a call is its columnar REST body. A warm-up file is a TFRecord of logged requests.
extern const Schema kTf;
extern const Schema kTfRequest;
extern const Schema kTfResponse;
extern const Schema kTfWarmup;

// Rows of named features, and the calls that take them.
extern const Schema kTfExample;
extern const Schema kTfSequenceExample;
extern const Schema kTfClassifyRequest;
extern const Schema kTfClassifyResponse;
extern const Schema kTfRegressResponse;

extern const Schema kTfCheckpoint;
extern const Schema kTfGraph;
extern const Schema kSavedModel;
extern const Schema kSavedModelText;
extern const Schema kTfMetadata;

}  // namespace tenvert
