#pragma once

#include "document/document.h"

namespace tenvert {

// A Struct of [N, k] tensors or ragged columns. Refuses an element that is no tf.Example.
Node parse_examples(const Tensor& serialized, const Place& place);

// A vector of bytes, with a tf.Example for each row.
Tensor serialize_examples(Document rows, Findings& findings);

// The schema whose rules --examples follows.
struct Schema;
const Schema& example_schema();

}  // namespace tenvert
