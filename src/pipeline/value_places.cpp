#include "pipeline/value_places.h"

#include <algorithm>
#include <span>

#include "tensor/scalar.h"

namespace tenvert {
namespace {

// A search passes over the text, and no more findings than these are listed.
constexpr size_t kMostSearches = 100;

struct ElementIndex {
  Shape index;
  size_t within_row = 0;
};

ElementIndex index_in(const Tensor& tensor, size_t position) {
  if (tensor.ndim() == 0) return {};
  return {unravel(position, tensor.shape()),
          position % (tensor.count() / static_cast<size_t>(tensor.shape()[0]))};
}

ElementIndex index_in(const Ragged::Nesting& nesting, size_t position) {
  Shape index;
  size_t item = position;
  for (size_t depth = nesting.ends.size(); depth-- > 0;) {
    const std::vector<size_t>& ends = nesting.ends[depth];
    const auto list = static_cast<size_t>(std::ranges::upper_bound(ends, item) - ends.begin());
    index.insert(index.begin(), static_cast<int64_t>(item - nesting.extent(depth, list).first));
    item = list;
  }
  index.insert(index.begin(),
               static_cast<int64_t>(nesting.present ? (*nesting.present)[item] : item));
  for (size_t depth = 0; depth < nesting.ends.size(); ++depth)
    item = nesting.extent(depth, item).first;
  return {index, position - item};
}

const Node* child_at(const Node& node, const Path::Segment& segment) {
  if (const auto* const index = std::get_if<size_t>(&segment))
    return node.items() != nullptr && *index < node.items()->size() ? &(*node.items())[*index]
                                                                    : nullptr;
  const auto* const members = node.get<Struct>();
  const auto* const name = std::get_if<std::string>(&segment);
  if (members == nullptr || name == nullptr) return nullptr;
  const auto found = std::ranges::find(*members, *name, &Member::name);
  return found != members->end() ? &found->node : nullptr;
}

}  // namespace

void Trail::enter(const Node& node, std::optional<ElementSearch::Step> step) {
  ancestors_.push_back(node.values_offset ? node.values_offset : node.offset);
  if (step) steps_.push_back(*step);
}

void Trail::leave() {
  ancestors_.pop_back();
  if (!steps_.empty()) steps_.pop_back();
}

// A tensor is either one array in the JSON, or is spread over the rows that start at its node or
// at an ancestor.
Place Trail::place_of(const Node& node, const Path& path, size_t position) {
  const Tensor& values = *node.values();
  ElementIndex at = node.is<Ragged>() ? index_in(*node.get<Ragged>()->nesting, position)
                                      : index_in(values, position);
  if (!at.index.empty()) at.index[0] += static_cast<int64_t>(first_row_);
  Place place = {element_path(path, at.index)};
  if (json_.empty() || !ancestors_.back() || ++searches_ > kMostSearches) return place;
  const ElementSearch search(json_, to_double(element_at(values, position)));
  place.offset = search.in_value(ancestors_.back().value_or(0), position);
  for (size_t depth = 0; !place.offset && !at.index.empty() && depth < ancestors_.size(); ++depth) {
    if (const std::optional<size_t> first_row = ancestors_[depth])
      place.offset = search.in_rows(*first_row, static_cast<size_t>(at.index[0]),
                                    std::span(steps_).subspan(depth), at.within_row);
  }
  return place;
}

Place Trail::place_in(const Node& root, const Path& path, std::optional<size_t> position) {
  if (searches_ > kMostSearches) return {path};
  ancestors_.clear();
  steps_.clear();
  const std::vector<Path::Segment> segments = path.segments();
  const Node* node = &root;
  enter(root, std::nullopt);
  for (const Path::Segment& segment : segments) {
    const Node* const child = child_at(*node, segment);
    if (child == nullptr) break;
    const auto* const name = std::get_if<std::string>(&segment);
    enter(*(node = child),
          name != nullptr ? ElementSearch::Step(*name) : std::get<size_t>(segment));
  }
  // A lone tensor may have been paired under another name.
  while (position && node->is<Struct>() && node->get<Struct>()->size() == 1) {
    const Member& only = node->get<Struct>()->front();
    enter(*(node = &only.node), only.name);
  }
  const bool has_element =
      position && node->values() != nullptr && *position < node->values()->count();
  Place place = has_element ? place_of(*node, path, *position) : Place{path};
  for (size_t depth = ancestors_.size(); !place.offset && depth-- > 0;)
    place.offset = ancestors_[depth];
  searches_ += has_element && !json_.empty() ? 0 : 1;
  return place;
}

}  // namespace tenvert
