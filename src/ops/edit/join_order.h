#pragma once

#include "ops/select.h"

namespace tenvert {

// Which tensors a join puts together, and in which order. A tensor's source is known from the
// `origin` of its node, which selections, renames and edits keep.
class JoinOrder {
 public:
  struct Part {
    Node* node;
    Path path;
  };
  struct Group {
    std::string name;  // of the result, if the parts share a name in their operands
    std::vector<Part> parts;
  };

  // Call for each operand in turn, or for each document of a list. Those documents share `file`.
  void add_operand(Document& document, size_t file, bool keeps_order);
  // Call while the tree's paths are still those that the selection saw.
  void note_picks(const Node& tree, const Path& path, const Selection& selection);
  bool has_picks() const { return has_picks_; }
  // Call with the tree of all the operands, before the renames.
  void note_prefixes(const Node& tree, const Path& path);
  // One group, or one for each name that all the operands hold. Throws UsageError where the order,
  // or what belongs together, would be a guess.
  std::vector<Group> arrange(std::vector<Part> parts) const;

 private:
  struct Origin {
    size_t file = 0;
    size_t operand = 0;
    std::string name;  // within the operand; empty for a lone tensor or an item of a list
    bool keeps_order = true;
    size_t pick = 0;     // the --select that matches first
    std::string prefix;  // what tells the path from those of the other operands
  };

  const Origin& origin_of(const Part& part) const { return origins_[part.node->origin]; }
  // The path without what tells the operands apart.
  std::string own_name(const Part& part) const;
  std::vector<Group> by_name(std::span<const Part> parts) const;
  void order_unordered(std::span<Part> parts) const;

  // The first origin stands for a tensor that an edit made.
  std::vector<Origin> origins_ = {{}};
  size_t operands_ = 0;
  bool has_picks_ = false;
};

}  // namespace tenvert
