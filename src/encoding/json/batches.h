#pragma once

#include <functional>
#include <span>

#include "encoding/json/tree.h"

namespace tenvert {

// Hands out a long series of values a batch at a time, each parsed on all cores. The values live
// until the visitor returns. Syntax errors go to the findings, or are refused. It may run again.
using BatchVisitor = std::function<void(std::span<const JsonValue>)>;
using JsonBatches = std::function<void(Findings&, const BatchVisitor&)>;

// The items of any array.
JsonBatches items_in_batches(JsonTree& tree, const JsonValue& array);
// The values of a whole file of JSON Lines.
JsonBatches lines_in_batches(Bytes text);

}  // namespace tenvert
