#include "ops/edit/slice.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/usage_error.h"
#include "findings/finding.h"
#include "ops/edit/axes.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

Hint slice_help() {
  return {"write it as in NumPy, such as {} or {}", Option{Flag::kSlice, "0,:,2:8"},
          Option{Flag::kSlice, "-1"}};
}

}  // namespace

Slice::Slice(std::string_view text) {
  const auto refuse_list = [&](std::string_view verb) {
    throw UsageError(
        fmt::format("{} {} a list of indices to NumPy, and --slice takes none", quote(text), verb),
        "for one index on each axis, leave out the brackets; for several rows, use a "
        "range such as 1:4");
  };
  const std::vector<std::string_view> parts = split_list(text);
  const auto ends_list = [](std::string_view part) {
    return part.ends_with(']') || part.ends_with(')');
  };
  if (std::ranges::any_of(parts, ends_list) && text.find_first_of("[(") != Bytes::npos)
    refuse_list("holds");
  for (const std::string_view part : parts) items_.push_back(parse_item(part));
  const auto is_index = [](const Item& item) { return std::holds_alternative<int64_t>(item); };
  if (trim(text).starts_with('[') && items_.size() > 1 && std::ranges::all_of(items_, is_index))
    refuse_list("is");
  if (std::ranges::count_if(
          items_, [](const Item& item) { return std::holds_alternative<Ellipsis>(item); }) > 1) {
    throw UsageError("a slice may have only one '...'", slice_help());
  }
}

Slice::Item Slice::parse_item(std::string_view text) {
  if (text == "...") return Ellipsis{};
  if (text == "None" || text == "newaxis") return NewAxis{};
  const auto fail = [&] {
    throw UsageError(quote(text) + " is not an index or a range", slice_help());
  };
  std::vector<std::optional<int64_t>> numbers;
  for (const std::string_view part : split(text, ':')) {
    numbers.push_back(to_integer<int64_t>(part));
    if (!numbers.back() && !part.empty() && part != "None") fail();
  }
  if (numbers.size() > 3 || (numbers.size() == 1 && !numbers[0])) fail();
  if (numbers.size() == 1) return numbers[0].value_or(0);
  numbers.resize(3);
  if (numbers[2] == 0) throw UsageError("the step of a slice cannot be zero", slice_help());
  return Range{numbers[0], numbers[1], std::max(numbers[2].value_or(1), -INT64_MAX)};
}

std::vector<Slice::Item> Slice::items_for(const Tensor& tensor, const Place& place) const {
  const auto indexed = static_cast<size_t>(std::ranges::count_if(items_, [](const Item& item) {
    return std::holds_alternative<int64_t>(item) || std::holds_alternative<Range>(item);
  }));
  if (indexed > tensor.ndim()) {
    throw UsageError(fmt::format("--slice indexes {}, too many for {}",
                                 counted(indexed, "dimension"), describe_tensor(tensor, place)),
                     place.path.empty()
                         ? ""
                         : Hint("it applies to every tensor; pick some with {}", Flag::kSelect));
  }
  std::vector<Item> items = items_;
  auto gap = std::ranges::find_if(
      items, [](const Item& item) { return std::holds_alternative<Ellipsis>(item); });
  if (gap != items.end()) gap = items.erase(gap);
  items.insert(gap, tensor.ndim() - indexed, Range{});
  return items;
}

Slice Slice::along_first_axis(size_t ndim) const {
  Slice rows = *this;
  const auto takes_axis = [](const Item& item) {
    return std::holds_alternative<int64_t>(item) || std::holds_alternative<Range>(item);
  };
  // An ellipsis may stand for no axis at all.
  if (std::cmp_greater_equal(std::ranges::count_if(items_, takes_axis), ndim))
    std::erase_if(rows.items_,
                  [](const Item& item) { return std::holds_alternative<Ellipsis>(item); });
  const auto first = std::ranges::find_if_not(
      rows.items_, [](const Item& item) { return std::holds_alternative<NewAxis>(item); });
  if (first != rows.items_.end()) rows.items_.erase(first + 1, rows.items_.end());
  return rows;
}

bool Slice::keeps_first_axis(size_t ndim) const {
  return std::ranges::all_of(along_first_axis(ndim).items_, [](const Item& item) {
    const auto* const range = std::get_if<Range>(&item);
    return range != nullptr ? !range->start && !range->stop && range->step == 1
                            : !std::holds_alternative<int64_t>(item);
  });
}

Tensor Slice::apply(const Tensor& tensor, const Place& place) const {
  const std::vector<int64_t> steps = row_major_steps(tensor.shape(), 1);
  Shape shape;
  Strides strides;
  size_t axis = 0;
  for (const Item& item : items_for(tensor, place)) {
    if (std::holds_alternative<NewAxis>(item)) {
      shape.push_back(1);
      strides.steps.push_back(0);
      continue;
    }
    const int64_t size = tensor.shape()[axis];
    const int64_t step = steps[axis++];
    const auto from_start = [size](int64_t index) { return index < 0 ? index + size : index; };
    if (const auto* const index = std::get_if<int64_t>(&item)) {
      if (from_start(*index) < 0 || from_start(*index) >= size) {
        throw UsageError(fmt::format("index {} is outside dimension {} of {}", *index, axis - 1,
                                     describe_tensor(tensor, place)));
      }
      strides.offset += from_start(*index) * step;
      continue;
    }
    const auto& range = std::get<Range>(item);
    const bool forward = range.step > 0;
    const auto bound = [&](std::optional<int64_t> index, int64_t otherwise) {
      return index ? std::clamp<int64_t>(from_start(*index), forward ? 0 : -1,
                                         forward ? size : size - 1)
                   : otherwise;
    };
    const int64_t start = bound(range.start, forward ? 0 : size - 1);
    const int64_t stop = bound(range.stop, forward ? size : -1);
    const int64_t distance = forward ? stop - start : start - stop;
    shape.push_back(distance > 0 ? (distance - 1) / std::abs(range.step) + 1 : 0);
    strides.steps.push_back(shape.back() > 1 ? range.step * step : 0);
    if (shape.back() > 0) strides.offset += start * step;
  }
  return strided_view(tensor, std::move(shape), std::move(strides));
}

Shape parse_sizes(std::string_view text, std::string_view option) {
  std::string commas(text);
  std::ranges::replace(commas, 'x', ',');
  Shape sizes;
  for (const std::string_view part : split_list(commas)) {
    sizes.push_back(to_integer<int64_t>(part).value_or(-2));
    if (sizes.back() < -1) {
      throw UsageError(fmt::format("{} takes sizes, found {}", option, quote(text)),
                       Hint("write it as in {}",
                            Option{option == "--shape" ? Flag::kShape : Flag::kReshape, "2,3"}));
    }
  }
  return sizes;
}

Tensor reshaped(const Tensor& tensor, Shape shape, const Place& place) {
  const std::string wanted = format_shape(shape);
  if (std::ranges::count(shape, -1) > 1) throw UsageError("only one size of --reshape may be -1");
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    const size_t rest = TensorType(tensor.dtype(), shape, place).count();
    if (rest == 0) throw UsageError("-1 has no single meaning beside a size of 0");
    *open = static_cast<int64_t>(tensor.count() / rest);
  }
  const TensorType type(tensor.dtype(), std::move(shape), place);
  if (type.count() != tensor.count()) {
    refuse(Rule::kElementCount, place,
           fmt::format("the {} of shape {} do not fill shape {}", counted(tensor.count(), "value"),
                       format_shape(tensor.shape()), wanted),
           "choose sizes whose product is " + std::to_string(tensor.count()));
  }
  return tensor.viewed_as(type);
}

}  // namespace tenvert
