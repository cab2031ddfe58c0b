#include "pipeline/stand_ins.h"

#include <algorithm>

#include "base/text.h"
#include "document/marks.h"

namespace tenvert {
namespace {

void remove_members(Node& tree, bool (*goes)(const Node&)) {
  update_nodes(tree, [&](Node& node) {
    if (auto* const members = node.get<Struct>())
      std::erase_if(*members, [&](const Member& member) { return goes(member.node); });
  });
}

}  // namespace

void mark_emptied_items(Node& tree, const Path& path, const Selection& selection) {
  if (auto* const members = tree.get<Struct>()) {
    for (auto& [name, node] : *members)
      mark_emptied_items(node, member_path(path, name), selection);
  }
  for (size_t i = 0; tree.is<List>() && i < tree.items()->size(); ++i) {
    Node& item = (*tree.items())[i];
    const Path at = item_path(path, i);
    mark_emptied_items(item, at, selection);
    if (item.is<Struct>() && selection.keeps(at) && !selection.keeps_any(item, at))
      item = mark(kEmptyMark);
  }
}

void remove_marks(Document& document, Findings& findings) {
  std::vector<std::string> nulls;
  const auto remove_from = [&](Node& tree, const Path& path) {
    update_terminals(tree, path, [&](Node& node, const Path& at) {
      if (is_mark(node, kEmptyMark)) node = {Empty{}, node.offset};
      if (is_mark(node, kNullMark)) nulls.push_back(at.text());
    });
    remove_members(tree, [](const Node& node) { return is_mark(node, kNullMark); });
    for_each_terminal(tree, path, [](const Node& node, const Path& at) {
      if (!is_mark(node, kNullMark)) return;
      refuse(Rule::kLossy, {at, node.offset}, "only a message has a place for this null",
             Hint("leave it out with {}", Option{Flag::kExclude, at.text()}));
    });
  };
  remove_from(document.root, document.name);
  Node siblings = {std::move(document.siblings)};
  remove_from(siblings, {});
  document.siblings = std::move(*siblings.get<Struct>());
  if (nulls.empty()) return;
  findings.warn(Rule::kLossy, {},
                "null counts as absent, so the output leaves out " + first_few(nulls),
                Hint("{} does so without a warning", Flag::kExclude));
}

void drop_unset_at(Node& tree, std::string_view path) {
  update_terminals(tree, {}, [&](Node& node, const Path& at) {
    if (is_unset(node) && at.text() == path) node = {};
  });
  remove_members(tree, [](const Node& node) { return node.is<Empty>(); });
}

void drop_unset_lists(Document& document) {
  const auto is_unset_list = [](const Member& member) {
    return is_unset(member.node) && member.node.values()->count() == 0;
  };
  auto* const members = document.root.get<Struct>();
  if (members != nullptr && !std::ranges::all_of(*members, is_unset_list))
    std::erase_if(*members, is_unset_list);
}

void drop_unset_beside_inputs(Document& document, const Expectation& expected) {
  auto* const members = document.root.get<Struct>();
  if (members == nullptr || std::ranges::none_of(*members, is_unset, &Member::node)) return;
  const Signature* const signature = expected.for_document(document);
  if (signature == nullptr) return;
  const SpecIndex specs(*signature, document.role);
  std::erase_if(*members, [&](const Member& member) {
    return is_unset(member.node) && specs.find(member.name) == nullptr;
  });
}

}  // namespace tenvert
