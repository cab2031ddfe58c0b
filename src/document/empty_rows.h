#pragma once

#include <cstddef>

#include "document/node.h"

namespace tenvert {

// A shape such as [10^12, 0] takes no space in its file, but takes bytes for each row in a format
// that states no shapes. The budget adds up those bytes.
class EmptyRowBudget {
 public:
  // Refuses with `limit` once the trees together would take too much.
  void spend_on(const Node& tree, const Path& path);

 private:
  size_t spent_ = 0;
};

}  // namespace tenvert
