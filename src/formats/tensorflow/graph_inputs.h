#pragma once

#include <span>

#include "formats/tensorflow/graph.h"

namespace tenvert::tf {

// Notes in each input the features that the graph parses from it, and what it decodes as an image.
// `values` are the inputs' names in the graph.
void describe_uses(Graph& graph, std::span<const std::string> values, std::span<TensorSpec> inputs);

}  // namespace tenvert::tf
