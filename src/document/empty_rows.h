#pragma once

#include <cstddef>

#include "document/node.h"

namespace tenvert {

// A shape such as [10^12, 0] costs its file nothing, but costs bytes for each row in a format that
// states no shapes. This adds up that cost.
class EmptyRowBudget {
 public:
  // Refuses with `limit` once the trees together would take too much.
  void spend_on(const Node& tree, const Path& path);

 private:
  size_t spent_ = 0;
};

}  // namespace tenvert
