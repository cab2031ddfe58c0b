#pragma once

#include "formats/schema.h"

namespace tenvert::tf {

// Judges the examples of a Classify or Regress body as TF Serving does when it makes tf.Examples of
// them: each feature is a value or a flat list of one kind, whatever the other examples hold.
// Returns whether the server takes the examples.
bool judge_examples(JsonTree& tree, const JsonValue& examples, const Path& path,
                    const ReadContext& context);

}  // namespace tenvert::tf
