// A join of one field of many items must not pass over an item, or its rows would shift.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "document/node.h"

namespace tenvert {

// Whether a join would take a tensor at this path.
using JoinTakes = std::function<bool(const Path&)>;

// An input of a join, or an item of a list in one.
struct JoinSource {
  const Node* tree;
  Path path;
  std::string label;  // for a message; empty if the path serves
};

// Refuses a source that gives nothing, since it lacks the name that the join takes from another.
void require_no_gap(std::span<const JoinSource> sources, const JoinTakes& takes);
// Does so for the items of each list in the tree.
void require_no_gap_in_lists(const Node& tree, const Path& path, const JoinTakes& takes);

}  // namespace tenvert
