#pragma once

#include "document/node.h"

namespace tenvert {

// A list with an item for each row of `columns`, nested as their JSON is. `columns` is a tensor, a
// ragged column, or a tree of those with one row count.
List as_nested_lists(const Node& columns);

}  // namespace tenvert
