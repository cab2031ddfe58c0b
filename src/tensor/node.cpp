#include "tensor/node.h"

#include <algorithm>

namespace tenvert {
namespace {

template <class AnyNode, class Visit>
void walk(AnyNode& node, const std::string& path, const Visit& visit) {
  if (auto* const list = node.template get<List>()) {
    for (size_t i = 0; i < list->items.size(); ++i) walk(list->items[i], item_path(path, i), visit);
  } else if (auto* const members = node.template get<Struct>()) {
    for (auto& member : *members) walk(member.node, member_path(path, member.name), visit);
  } else {
    visit(node, path);
  }
}

}  // namespace

const Node* find_member(const Struct& members, std::string_view name) {
  const auto found = std::ranges::find(members, name, &Member::name);
  return found == members.end() ? nullptr : &found->node;
}

void for_each_terminal(const Node& node, const std::string& path,
                       const std::function<void(const Node&, const std::string&)>& visit) {
  walk(node, path, visit);
}

std::vector<Leaf> leaves(const Node& node, const std::string& path) {
  std::vector<Leaf> found;
  walk(node, path, [&](const Node& terminal, const std::string& at) {
    if (const auto* const tensor = terminal.get<Tensor>()) {
      found.push_back({{at, terminal.offset}, *tensor});
    }
  });
  return found;
}

void transform_tensors(Node& node, const std::string& path, const TensorTransform& transform) {
  walk(node, path, [&](Node& terminal, const std::string& at) {
    if (auto* const tensor = terminal.get<Tensor>()) {
      *tensor = transform(*tensor, {at, terminal.offset});
    }
  });
}

}  // namespace tenvert
