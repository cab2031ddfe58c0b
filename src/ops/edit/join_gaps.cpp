#include "ops/edit/join_gaps.h"

#include <fmt/format.h>

#include <optional>
#include <vector>

#include "base/text.h"
#include "document/marks.h"

namespace tenvert {
namespace {

// The first path within the source that is taken.
std::optional<Path> first_taken(const JoinSource& source, const JoinTakes& takes) {
  std::optional<Path> first;
  for_each_terminal(*source.tree, {}, [&](const Node& node, const Path& inner) {
    if (!first && holds_values(node) && takes(joined_path(source.path, inner))) first = inner;
  });
  return first;
}

}  // namespace

void require_no_gap(std::span<const JoinSource> sources, const JoinTakes& takes) {
  std::optional<Path> name;
  std::vector<const JoinSource*> idle;
  for (const JoinSource& source : sources) {
    if (!source.tree->is<Struct>() && !is_mark(*source.tree, kEmptyMark)) continue;
    const std::optional<Path> taken = first_taken(source, takes);
    if (!taken) idle.push_back(&source);
    // Inner lists may have any length, and so may be empty.
    if (!name && taken && !taken->empty() && taken->text().find('[') == std::string::npos)
      name = taken;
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

}  // namespace tenvert
