#pragma once

#include "formats/schema.h"

namespace tenvert::tf {

// Judges one example of a Classify or Regress body as TF Serving makes a tf.Example of it: each
// feature is a value or a flat list of one kind, whatever the other examples hold. Returns whether
// the server takes it.
bool judge_example(JsonTree& tree, const JsonValue& example, const Path& path,
                   const ReadContext& context);

}  // namespace tenvert::tf
