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

// Whether `b`, which follows `a` in natural order, has the smaller decimal fraction, as t_0.25 has
// beside t_0.5. Digits that count up, as in layer3.9 and layer3.10, are an index.
bool is_smaller_decimal(std::string_view a, std::string_view b) {
  auto start = static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  while (start > 0 && is_digit(a[start - 1])) --start;
  const std::string before = without_numbers(a.substr(0, start));
  if (!before.ends_with("0.") || before.ends_with(".0.")) return false;
  a.remove_prefix(start);
  b.remove_prefix(start);
  const std::string_view first = take_digits(a);
  const std::string_view second = take_digits(b);
  const bool counts_up = first.find_first_not_of('9') == std::string_view::npos &&
                         second == '1' + std::string(first.size(), '0');
  return second < first && !counts_up;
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
  has_picks_ = selection.picks();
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

std::string JoinOrder::own_name(const Part& part) const {
  const std::string path = part.path.text();
  const std::string& prefix = origin_of(part).prefix;
  return path.substr(path.starts_with(prefix) ? prefix.size() : 0);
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
    if (is_new) groups.push_back({own_name(part)});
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
  const auto refuse_order = [&](const Part& one, const Part& other) {
    throw UsageError(
        fmt::format("{} and {} are in a file that keeps no order, so a join has none",
                    quote(one.path), quote(other.path)),
        Hint("name each tensor in the order wanted, as in {} {}",
             Option{Flag::kSelect, name_of_part(one)}, Option{Flag::kSelect, name_of_part(other)}));
  };
  const auto other = std::ranges::find_if(parts, [&](const Part& part) {
    return without_numbers(name_of_part(part)) != without_numbers(name_of_part(parts[0]));
  });
  if (other != parts.end()) refuse_order(parts[0], *other);
  std::ranges::stable_sort(parts, NaturalOrder(), name_of_part);
  const auto larger = std::ranges::adjacent_find(parts, is_smaller_decimal, name_of_part);
  if (larger != parts.end()) refuse_order(larger[1], *larger);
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
  // The documents of one list may all call their tensor the same.
  std::string name = parts.empty() ? "" : own_name(parts[0]);
  const auto has_that_name = [&](const Part& part) {
    return origin_of(part).prefix.starts_with('[') && own_name(part) == name;
  };
  if (name.ends_with(']') || !std::ranges::all_of(parts, has_that_name)) name.clear();
  return {{std::move(name), std::move(parts)}};
}

}  // namespace tenvert
