#include "ops/compare/arrangement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "tensor/views.h"

namespace tenvert {
namespace {

// With more axes than this, not counting those of size 1, there are too many orders to try.
constexpr size_t kMostMovedAxes = 5;

template <class Values>
Values picked(const Values& values, std::span<const size_t> axes) {
  Values chosen;
  for (const size_t axis : axes) chosen.push_back(values[axis]);
  return chosen;
}

std::vector<size_t> unmoved(size_t count) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// Whether joining neighbouring axes of `fine` gives `coarse`.
bool joins_into(Shape fine, Shape coarse) {
  for (Shape* const sizes : {&fine, &coarse})
    std::partial_sum(sizes->begin(), sizes->end(), sizes->begin(), std::multiplies());
  return std::ranges::includes(fine, coarse);
}

// An order of all axes, given the order of the axes longer than 1. The axes of size 1 go where `to`
// has them, if possible.
std::vector<size_t> with_unit_axes(std::vector<size_t> order, const Shape& from, const Shape& to) {
  const bool fits = from.size() == to.size() && order.size() == long_axes(to).size();
  auto place = to.begin();
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] != 1) continue;
    if (fits) place = std::find(place, to.end(), 1);
    order.insert(fits ? order.begin() + (place++ - to.begin()) : order.end(), axis);
  }
  return order;
}

void add_moved_axes(const Shape& from, const Shape& to, std::vector<Arrangement>& all) {
  std::vector<size_t> moved = long_axes(from);
  const Shape source = picked(from, moved);
  const Shape target = picked(to, long_axes(to));
  while (moved.size() <= kMostMovedAxes && std::ranges::next_permutation(moved).found) {
    const Shape sizes = picked(from, moved);
    if (joins_into(sizes, target) || joins_into(target, sizes))
      all.push_back({from, with_unit_axes(moved, from, to), to});
  }
  // An axis is split first, and its parts then go to different places.
  if (target.size() <= source.size() || target.size() > kMostMovedAxes) return;
  for (auto origins = unmoved(target.size()); std::ranges::next_permutation(origins).found;) {
    const Shape split = picked(target, origins);
    std::vector<size_t> order(origins.size());
    for (size_t axis = 0; axis < origins.size(); ++axis) order[origins[axis]] = axis;
    if (joins_into(split, source)) all.push_back({split, std::move(order), to});
  }
}

// The matrix may be transposed too, on either side.
std::vector<Arrangement> rotary_arrangements(const Shape& from, const Shape& to) {
  constexpr int64_t kWidestHead = 512;
  std::vector<Arrangement> all;
  if (from.empty() || from.size() > 2) return all;
  const int64_t rows = from[0], columns = from.size() == 2 ? from[1] : 1;
  const bool is_transposed = to == Shape{columns, rows};
  for (int64_t head = 4; head <= kWidestHead; head += 2) {
    for (const auto& [outer, inner] : {std::pair<int64_t, int64_t>(head / 2, 2), {2, head / 2}}) {
      if (rows % head == 0 && from == to)
        all.push_back({{rows / head, outer, inner, columns}, {0, 2, 1, 3}, to});
      if (rows % head == 0 && is_transposed)
        all.push_back({{rows / head, outer, inner, columns}, {3, 0, 2, 1}, to});
      if (columns % head == 0 && is_transposed)
        all.push_back({{rows, columns / head, outer, inner}, {1, 3, 2, 0}, to});
    }
  }
  return all;
}

}  // namespace

std::vector<size_t> long_axes(const Shape& shape) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

size_t Arrangement::source_of(size_t position) const {
  size_t source = 0;
  for (size_t i = order.size(); i-- > 0;) {
    size_t step = 1;
    for (size_t axis = order[i] + 1; axis < split.size(); ++axis)
      step *= static_cast<size_t>(split[axis]);
    const auto size = static_cast<size_t>(split[order[i]]);
    source += position % size * step;
    position /= size;
  }
  return source;
}

Tensor Arrangement::apply(const Tensor& tensor) const {
  const Tensor moved = std::ranges::is_sorted(order)
                           ? tensor
                           : strided_view(tensor, picked(split, order),
                                          {0, picked(row_major_steps(split, 1), order)});
  return moved.viewed_as({tensor.dtype(), result});
}

std::vector<Option> Arrangement::edits(const Shape& from) const {
  std::vector<Option> steps;
  const auto add = [&](Flag flag, const auto& numbers) {
    steps.emplace_back(flag, numbers.empty() ? "()" : fmt::to_string(fmt::join(numbers, ",")));
  };
  if (split != from) add(Flag::kReshape, split);
  if (!std::ranges::is_sorted(order)) add(Flag::kTranspose, order);
  if (picked(split, order) != result) add(Flag::kReshape, result);
  return steps;
}

std::vector<Arrangement> arrangements(const Shape& from, const Shape& to, Layouts layouts) {
  if (layouts == Layouts::kRotary) return rotary_arrangements(from, to);
  std::vector<Arrangement> all = {{from, unmoved(from.size()), to}};
  add_moved_axes(from, to, all);
  return all;
}

}  // namespace tenvert
