#include "report/summary_groups.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace tenvert {
namespace {

// Bounds the recursion over the groups. The rest of a longer path is one part.
constexpr size_t kMostPathParts = 512;
constexpr std::string_view kSeparators = "./[";

// The number in ".7", "[7]" or "7".
std::optional<uint64_t> number_in(std::string_view part) {
  if (part.starts_with('[') && part.ends_with(']')) part.remove_suffix(1);
  if (part.find_first_of(kSeparators) == 0) part.remove_prefix(1);
  return to_integer<uint64_t>(part);
}

// ".{0..3,8}" or "[0..3,8]", in the manner of `first`.
std::string folded_name(std::string_view first, std::span<const uint64_t> numbers) {
  constexpr size_t kMostRuns = 3;
  std::vector<std::string> runs;
  for (size_t begin = 0, end = 0; begin < numbers.size(); begin = ++end) {
    while (end + 1 < numbers.size() && numbers[end + 1] == numbers[end] + 1) ++end;
    runs.push_back(begin == end ? std::to_string(numbers[begin])
                                : fmt::format("{}..{}", numbers[begin], numbers[end]));
  }
  if (runs.size() > kMostRuns) runs = {runs[0], runs[1], "...", runs.back()};
  if (first.starts_with('[')) return fmt::format("[{}]", fmt::join(runs, ","));
  return fmt::format("{}{{{}}}", first.substr(0, is_digit(first[0]) ? 0 : 1), fmt::join(runs, ","));
}

void widen(Totals& totals, const Scalar& least, const Scalar& most) {
  if (!totals.min || to_double(least) < to_double(*totals.min)) totals.min = least;
  if (!totals.max || to_double(most) > to_double(*totals.max)) totals.max = most;
}

}  // namespace

void Amount::add(const Amount& other) {
  tensors += other.tensors;
  elements += other.elements;
  bytes += other.bytes;
}

void Totals::add(const TensorSummary& entry) {
  const Amount amount = {1, entry.count, entry.size()};
  all.add(amount);
  by_type[entry.type_name()].add(amount);
  if (!entry.tensor) ++undecoded;
  if (!entry.statistics) return;
  const Statistics& statistics = *entry.statistics;
  if (statistics.nan + statistics.infinite() > 0) ++non_finite;
  if (statistics.nan > 0) ++with_nan;
  if (statistics.infinite() > 0) ++with_inf;
  if (entry.is_all_zero()) ++all_zero;
  if (entry.numbers() != nullptr && statistics.min && statistics.max)
    widen(*this, statistics.min->value, statistics.max->value);
}

void Totals::add(const Totals& other) {
  all.add(other.all);
  for (const auto& [type, amount] : other.by_type) by_type[type].add(amount);
  non_finite += other.non_finite;
  with_nan += other.with_nan;
  with_inf += other.with_inf;
  all_zero += other.all_zero;
  undecoded += other.undecoded;
  if (other.min && other.max) widen(*this, *other.min, *other.max);
}

void Groups::add(const TensorSummary& entry) {
  std::string path = entry.place.path.text();
  // Neighbours share most of their groups, so only the parts that differ are looked up.
  const auto shared =
      static_cast<size_t>(std::ranges::mismatch(path, last_path_).in1 - path.begin());
  while (!trail_.empty() && trail_.back().first >= shared) trail_.pop_back();
  auto [end, at] = trail_.empty() ? std::pair<size_t, size_t>() : trail_.back();
  do {
    const size_t length = trail_.size() + 1 == kMostPathParts
                              ? std::string::npos
                              : path.find_first_of(kSeparators, end + 1) - end;
    const std::string name = path.substr(end, length);
    end += name.size();
    at = groups_[at].children.try_emplace(name, groups_.size()).first->second;
    if (at == groups_.size()) groups_.push_back({name});
    trail_.emplace_back(end, at);
  } while (end < path.size());
  last_path_ = std::move(path);
  groups_[at].totals.add(entry);
  groups_[at].shape = entry.shape;
}

// Sums the totals upward. Returns a key for the group's structure, which is equal for equal names
// and shapes.
std::string Groups::fold(size_t index) {
  struct Repeats {
    size_t first;
    std::vector<uint64_t> numbers;
  };
  Group& group = groups_[index];
  std::string structure = group.shape ? format_shape(*group.shape) : "";
  std::map<std::string, Repeats> by_structure;
  for (auto child = group.children.begin(); child != group.children.end();) {
    const auto& [name, at] = *child;
    const std::string inner = fold(at);
    group.totals.add(groups_[at].totals);
    structure += fmt::format("{}:{}({})", name.size(), name, inner);
    bool stays = true;
    if (const auto number = number_in(name)) {
      const auto alike =
          by_structure.try_emplace((is_digit(name[0]) ? '0' : name[0]) + inner, Repeats{at});
      alike.first->second.numbers.push_back(*number);
      stays = alike.second;
      if (!stays) merge_repeat(alike.first->second.first, at);
    }
    child = stays ? std::next(child) : group.children.erase(child);
  }
  for (const auto& [inner, alike] : by_structure) {
    Group& first = groups_[alike.first];
    first.repeats = alike.numbers.size();
    if (first.repeats > 1) first.name = folded_name(first.name, alike.numbers);
  }
  // The key is short, so that an ancestor's key does not hold the keys of all its descendants.
  return std::to_string(
      structures_.try_emplace(std::move(structure), structures_.size()).first->second);
}

void Groups::merge_repeat(size_t index, size_t repeat) {
  groups_[index].totals.add(groups_[repeat].totals);
  for (const auto& [name, child] : groups_[repeat].children)
    merge_repeat(groups_[index].children.at(name), child);
}

void Groups::list(size_t index, const std::string& parent, size_t depth, size_t most,
                  std::vector<GroupRow>& rows) const {
  const Group* group = &groups_[index];
  std::string name = group->name;
  size_t repeats = group->repeats;
  // A group with one member shares its line.
  while (group->children.size() == 1 && !group->shape) {
    group = &groups_[group->children.begin()->second];
    name += group->name;
    repeats *= group->repeats;
  }
  const std::string path = parent + name;
  if (depth > 0 && !name.starts_with('[')) name.erase(0, 1);
  rows.push_back({depth, name, path, repeats, group->shape, group->totals});
  if (depth + 1 == most) return;
  for (const auto& child : group->children) list(child.second, path, depth + 1, most, rows);
}

std::vector<GroupRow> Groups::rows(size_t depth) && {
  fold(0);
  std::vector<GroupRow> lines;
  for (const auto& child : groups_[0].children) list(child.second, "", 0, depth, lines);
  return lines;
}

}  // namespace tenvert
