#pragma once

#include "document/signature.h"

namespace tenvert {

// A Struct of [N, k] tensors or ragged columns. Refuses an element that is no tf.Example.
Node parse_examples(const Tensor& serialized, const Place& place);

// A vector of bytes, with a tf.Example for each row.
Tensor serialize_examples(Document rows, Findings& findings);

// Casts each column of integers whose feature the model parses as floats.
void take_feature_dtypes(Document& document, const Expectation& expected);

}  // namespace tenvert
