// Where a tensor's elements stand in the JSON that it was read from.
#pragma once

#include <optional>
#include <vector>

#include "document/node.h"
#include "encoding/json/element_search.h"

namespace tenvert {

// The way from the root of a tree to one node.
class Trail {
 public:
  // `json` is empty for any other input. `first_row` is that of a batch within its file.
  explicit Trail(Bytes json, size_t first_row = 0) : json_(json), first_row_(first_row) {}

  // The root has no step.
  void enter(const Node& node, std::optional<ElementSearch::Step> step);
  void leave();
  // An element of the node that was entered last, which is at `path`.
  Place place_of(const Node& node, const Path& path, size_t position);
  // The place of an element, or with no position of the tensor itself, searched from the root. A
  // path that the tree lacks gets the offset of the nearest node.
  Place place_in(const Node& root, const Path& path, std::optional<size_t> position);

 private:
  Bytes json_;
  size_t first_row_;
  // The offsets of the nodes, and the steps between them.
  std::vector<std::optional<size_t>> ancestors_;
  std::vector<ElementSearch::Step> steps_;
  size_t searches_ = 0;
};

}  // namespace tenvert
