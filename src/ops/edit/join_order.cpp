#include "ops/edit/join_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/natural_order.h"
#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

std::string without_numbers(std::string_view name) {
  std::string pattern;
  while (!name.empty()) {
    const bool is_number = !take_digits(name).empty();
    pattern += is_number ? '0' : name[0];
    name.remove_prefix(is_number ? 0 : 1);
  }
  return pattern;
}

}  // namespace

void JoinOrder::add_operand(Document& document, size_t file, bool keeps_order) {
  const size_t operand = ++operands_;
  Node& payload =
      &document.payload() == &document.root ? document.root : document.root.items()->front();
  // The items of a list are alike, while the arguments of a call and the columns of rows are not.
  const bool has_names = !payload.is<List>();
  update_terminals(payload, payload.is<Arguments>() ? Path(document.name) : Path(),
                   [&](Node& node, const Path& path) {
                     node.origin = static_cast<uint32_t>(origins_.size());
                     origins_.push_back({file, operand, has_names ? path.text() : "", keeps_order});
                   });
}

void JoinOrder::note_picks(const Node& tree, const Path& path, const Selection& selection) {
  for_each_terminal(tree, path, [&](const Node& node, const Path& at) {
    if (node.origin != 0) origins_[node.origin].pick = selection.first_pick(at);
  });
}

void JoinOrder::note_prefixes(const Node& tree, const Path& path) {
  for_each_terminal(tree, path, [&](const Node& node, const Path& at) {
    Origin& origin = origins_[node.origin];
    const std::string text = at.text();
    if (node.origin != 0 && text.ends_with(origin.name))
      origin.prefix = text.substr(0, text.size() - origin.name.size());
  });
}

// Empty unless operands that hold several names share one.
std::vector<JoinOrder::Group> JoinOrder::by_name(std::span<const Part> parts) const {
  std::vector<Group> groups;
  std::map<std::string_view, size_t> positions;
  std::map<size_t, size_t> sizes;  // by operand
  for (const Part& part : parts) {
    const Origin& origin = origin_of(part);
    ++sizes[origin.operand];
    const auto [position, is_new] = positions.try_emplace(origin.name, groups.size());
    if (const std::string path = part.path.text(); is_new)
      groups.push_back({path.substr(path.starts_with(origin.prefix) ? origin.prefix.size() : 0)});
    groups[position->second].parts.push_back(part);
  }
  const auto is_shared = [&](const Group& group) {
    return group.parts.size() > 1 && !origin_of(group.parts[0]).name.empty();
  };
  const auto holds_one = [](const auto& operand) { return operand.second == 1; };
  if (std::ranges::none_of(groups, is_shared) || std::ranges::all_of(sizes, holds_one)) return {};
  for (const Group& group : groups) {
    if (group.parts.size() == sizes.size()) continue;
    throw UsageError(
        fmt::format("the inputs are joined name by name, but only some of them have {}",
                    quote(group.parts[0].path)),
        Hint("pick the names that all have with {}, or leave it out with {}", Flag::kSelect,
             Option{Flag::kExclude, group.parts[0].path.text()}));
  }
  return groups;
}

void JoinOrder::order_unordered(std::span<Part> parts) const {
  const auto name_of_part = [&](const Part& part) -> const std::string& {
    return origin_of(part).name;
  };
  const auto other = std::ranges::find_if(parts, [&](const Part& part) {
    return without_numbers(name_of_part(part)) != without_numbers(name_of_part(parts[0]));
  });
  if (other != parts.end()) {
    throw UsageError(fmt::format("{} and {} are in a file that keeps no order, so a join has none",
                                 quote(parts[0].path), quote(other->path)),
                     Hint("name each tensor in the order wanted, as in {} {}",
                          Option{Flag::kSelect, name_of_part(parts[0])},
                          Option{Flag::kSelect, name_of_part(*other)}));
  }
  std::ranges::stable_sort(parts, NaturalOrder(), name_of_part);
}

std::vector<JoinOrder::Group> JoinOrder::arrange(std::vector<Part> parts) const {
  const auto rank = [&](const Part& part) {
    const Origin& origin = origin_of(part);
    return std::tuple(origin.file, origin.pick, origin.operand);
  };
  std::ranges::stable_sort(parts, {}, rank);
  if (std::vector<Group> groups = by_name(parts); !groups.empty()) return groups;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto last = std::find_if(first, parts.end(),
                                   [&](const Part& part) { return rank(part) != rank(*first); });
    if (!origin_of(*first).keeps_order) order_unordered({first, last});
    first = last;
  }
  return {{"", std::move(parts)}};
}

}  // namespace tenvert
