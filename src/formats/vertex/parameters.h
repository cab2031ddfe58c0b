#pragma once

#include "document/node.h"

namespace tenvert::vertex {

// Vertex's direct calls take their parameters as tensors. Warns of JSON that is none.
Node parameters_as_tensors(Node parameters, Findings& findings);

}  // namespace tenvert::vertex
