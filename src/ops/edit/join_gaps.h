#pragma once

#include <map>
#include <string>
#include <vector>

#include "ops/edit/edits.h"

namespace tenvert {

// A join of one name from many inputs or items must not pass over one, or its rows would shift.
class JoinGaps {
 public:
  // Call for each input with named tensors, and for each file of a folder.
  void add_input(const Node& tree, const Path& path, const std::string& label) {
    inputs_.push_back({tree, path, label});
  }
  // Call for each other input. The document holds it as `member`, and its names would be at `path`.
  void add_nameless_input(const std::string& member, const Path& path) {
    nameless_.emplace(member, path);
  }
  // Refuses an input, or an item of a list in the document, that gives nothing because it lacks the
  // name that the join takes from another. Call before the selection is made.
  void require_none(const Document& document, const Selection& selection, const Edits& edits) const;

 private:
  struct Input {
    Node tree;
    Path path;
    std::string label;
  };

  std::vector<Input> inputs_;
  std::map<std::string, Path> nameless_;
};

}  // namespace tenvert
