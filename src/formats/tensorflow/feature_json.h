#pragma once

#include "formats/schema.h"

namespace tenvert::tf {

// Judges the examples of a Classify or Regress body as TF Serving makes a tf.Example of each: each
// feature is a value or a flat list of one kind, whatever the other examples hold. Returns whether
// the server takes them.
bool judge_examples(JsonTree& tree, const JsonValue& examples, const Path& path,
                    const ReadContext& context);

}  // namespace tenvert::tf
