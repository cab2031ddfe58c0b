#pragma once

#include <optional>
#include <vector>

#include "ops/row_cutter.h"

namespace tenvert {

// Takes runs of rows from a user's message, in which most fields are no rows. The rows are those of
// the message's tensors with a shape, or else the items of its one list of messages, or else the
// values of its one vector. Every part gets a copy of all other fields.
class MessageCutter {
 public:
  // Refuses a message in which something else could be rows too.
  explicit MessageCutter(Document document);

  size_t rows() const { return tensors_ ? tensors_->rows() : items_.size(); }
  Document cut(size_t first, size_t count) const;

  // The positions of the members and items that lead to a node.
  using Route = std::vector<size_t>;

 private:
  Document rest_;
  std::vector<Route> routes_;
  std::optional<RowCutter> tensors_;  // with a member for each route
  std::vector<Node> items_;
};

}  // namespace tenvert
