#include "document/node.h"

#include <algorithm>
#include <set>
#include <utility>

namespace tenvert {
namespace {

// `leave` sees each list and struct after its content.
template <class AnyNode, class Visit, class Leave>
void walk(AnyNode& node, const std::string& path, const Visit& visit, const Leave& leave) {
  if (auto* const items = node.items()) {
    for (size_t i = 0; i < items->size(); ++i) walk((*items)[i], item_path(path, i), visit, leave);
  } else if (auto* const members = node.template get<Struct>()) {
    for (auto& member : *members) walk(member.node, member_path(path, member.name), visit, leave);
  } else {
    return visit(node, path);
  }
  leave(node, path);
}

constexpr auto kNothing = [](const Node&, const std::string&) {};

}  // namespace

const std::vector<Node>* Node::items() const {
  if (const auto* const list = get<List>()) return &list->items;
  if (const auto* const rows = get<Rows>()) return &rows->items;
  return is<Arguments>() ? &get<Arguments>()->items : nullptr;
}

std::vector<Node>* Node::items() {
  return const_cast<std::vector<Node>*>(std::as_const(*this).items());
}

void for_each_terminal(const Node& node, const std::string& path,
                       const std::function<void(const Node&, const std::string&)>& visit) {
  walk(node, path, visit, kNothing);
}

void update_terminals(Node& node, const std::string& path,
                      const std::function<void(Node&, const std::string&)>& visit) {
  walk(node, path, visit, kNothing);
}

bool holds_values(const Node& node) {
  if (const auto* const items = node.items()) return std::ranges::any_of(*items, holds_values);
  if (node.is<Struct>())
    return std::ranges::any_of(*node.get<Struct>(), holds_values, &Member::node);
  return node.is<Tensor>() || node.is<Ragged>() || node.is<Unreadable>();
}

std::vector<Leaf> leaves(const Node& node, const std::string& path) {
  std::vector<Leaf> found;
  for_each_terminal(node, path, [&](const Node& terminal, const std::string& at) {
    if (const auto* const ragged = terminal.get<Ragged>()) {
      throw Refusal(ragged->nesting->irregularity);
    }
    if (const auto* const tensor = terminal.get<Tensor>()) {
      found.push_back({{at, terminal.offset}, *tensor});
    }
  });
  return found;
}

void transform_tensors(Node& node, const std::string& path, const TensorTransform& transform,
                       const std::function<void(const Place&)>& on_broken_rows) {
  const auto replace = [&](Node& terminal, const std::string& at) {
    if (auto* const tensor = terminal.get<Tensor>()) {
      *tensor = transform(*tensor, {at, terminal.offset});
    } else if (auto* const ragged = terminal.get<Ragged>()) {
      ragged->values = transform(ragged->values, {at, terminal.offset});
    }
  };
  walk(node, path, replace, [&](Node& branch, const std::string& at) {
    if (!branch.is<Rows>()) return;
    std::set<std::optional<size_t>> counts;
    for_each_terminal(branch, "", [&](const Node& column, const std::string&) {
      if (holds_values(column)) counts.insert(row_count(column));
    });
    if (counts.size() == 1 && counts.begin()->value_or(0) > 0) return;
    branch.value = List{std::move(*branch.items())};
    if (counts.size() > 1 && on_broken_rows) on_broken_rows({at, branch.offset});
  });
}

std::optional<size_t> row_count(const Node& column) {
  if (const auto* const ragged = column.get<Ragged>()) return ragged->nesting->rows;
  const auto* const tensor = column.get<Tensor>();
  if (tensor == nullptr || tensor->ndim() == 0) return std::nullopt;
  return tensor->shape()[0];
}

}  // namespace tenvert
