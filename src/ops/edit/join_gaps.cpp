#include "ops/edit/join_gaps.h"

#include <fmt/format.h>

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/text.h"

namespace tenvert {
namespace {

// Whether a join would take a tensor at this path.
using JoinTakes = std::function<bool(const Path&)>;

// An input of a join, or an item of a list in one.
struct JoinSource {
  const Node* tree;
  Path path;
  std::string label;  // for a message; empty if the path serves
};

// The first path within the source that is taken.
std::optional<Path> first_taken(const JoinSource& source, const JoinTakes& takes) {
  std::optional<Path> first;
  for_each_terminal(*source.tree, {}, [&](const Node& node, const Path& inner) {
    if (!first && holds_values(node) && takes(joined_path(source.path, inner))) first = inner;
  });
  return first;
}

// Whether the path lies in an inner list whose other items are taken too. Such a list may have any
// length, and so may be empty.
bool takes_whole_list(const JoinSource& source, const Path& inner, const JoinTakes& takes) {
  std::string other = inner.text();
  const size_t index = other.find('[');
  return index != std::string::npos &&
         takes(joined_path(source.path, other.insert(index + 1, "1")));
}

void require_no_gap(std::span<const JoinSource> sources, const JoinTakes& takes) {
  std::optional<Path> name;
  std::vector<const JoinSource*> idle;
  for (const JoinSource& source : sources) {
    if (!source.tree->is<Struct>() && !source.tree->is<Empty>() &&
        source.tree->stand_in != StandIn::kMark)
      continue;
    const std::optional<Path> taken = first_taken(source, takes);
    if (!taken) idle.push_back(&source);
    if (!name && taken && !taken->empty() && !takes_whole_list(source, *taken, takes)) name = taken;
  }
  for (const JoinSource* const source : idle) {
    if (!name || !takes(joined_path(source->path, *name))) continue;
    refuse(Rule::kLossy, {source->path, source->tree->offset},
           fmt::format("{} has no {}, so the join would pass over it",
                       quote(source->label.empty() ? source->path.text() : source->label),
                       quote(*name)),
           Hint("to join only those that have it, add {}", Flag::kLossy));
  }
}

void require_no_gap_in_lists(const Node& tree, const Path& path, const JoinTakes& takes) {
  std::vector<JoinSource> parts;
  if (const auto* const members = tree.get<Struct>()) {
    for (const Member& member : *members)
      parts.push_back({&member.node, member_path(path, member.name)});
  } else if (const auto* const items = tree.items()) {
    for (const Node& item : *items) parts.push_back({&item, item_path(path, parts.size())});
  }
  if (tree.is<List>()) require_no_gap(parts, takes);
  for (const JoinSource& part : parts) require_no_gap_in_lists(*part.tree, part.path, takes);
}

}  // namespace

void JoinGaps::require_none(const Document& document, const Selection& selection,
                            const Edits& edits) const {
  if (!edits.joins() || edits.rounding == Rounding::kAllowed) return;
  std::vector<JoinSource> sources;
  for (const Input& input : inputs_) sources.push_back({&input.tree, input.path, input.label});
  const Node nothing;
  if (const auto* const members = document.root.get<Struct>()) {
    for (const auto& [name, node] : *members) {
      const auto input = nameless_.find(name);
      const Path path = member_path("", name);
      if (input != nameless_.end() && !selection.keeps_any(node, path) && !selection.excludes(path))
        sources.push_back({&nothing, input->second, name});
    }
  }
  // A limited join may leave a whole input alone, but not an item of a list.
  require_no_gap(sources, [&](const Path& path) { return selection.keeps(path); });
  require_no_gap_in_lists(document.root, document.root_path(), [&](const Path& path) {
    return selection.keeps(path) && edits.may_join(path);
  });
}

}  // namespace tenvert
