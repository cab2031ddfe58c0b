#include "models/shape_fit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace tenvert {

namespace {

// For a model that takes three channels, before or after the height and the width.
Hint picture_help(const Shape& shape, std::span<const Dimension> wanted) {
  if (shape.size() < 2 || wanted.size() < 3) return "";
  const auto given = std::span(shape).last(std::min<size_t>(shape.size(), 3));
  const bool is_one_plane = shape.size() == 2 || (shape.size() == 3 && shape[0] == 1);
  for (const size_t channels : {0U, 2U}) {
    if (size_or_any(wanted.last(3)[channels]) != 3) continue;
    const int64_t depth = given.size() == 3 ? given[channels] : 1;
    if (depth == 4)
      return Hint("if this is an RGBA picture, drop its alpha with {}",
                  Option{Flag::kSlice, "...,:3"});
    const size_t height = channels == 0 ? 1 : 0;
    if (depth == 3 && !shape_fits(given.subspan(height, 2), wanted.last(3).subspan(height, 2)))
      return "if this is a picture, resize it first; tenvert does not";
    if (wanted.size() == 4 && (depth == 1 || is_one_plane))
      return "if this is a gray picture, save it as RGB first";
  }
  return "";
}

Hint by_slice(const char* action, const Shape& result, std::string_view index) {
  return {"{}, to make it {}, as with convert {}", action, format_shape(result),
          Option{Flag::kSlice, index}};
}

}  // namespace

bool shape_fits(std::span<const int64_t> shape, std::span<const Dimension> wanted) {
  return std::ranges::equal(shape, wanted, [](int64_t size, const Dimension& dimension) {
    const int64_t fixed = size_or_any(dimension);
    return fixed == kAnySize || fixed == size || size == kAnySize;
  });
}

Hint shape_help(const Shape& shape, std::span<const Dimension> wanted) {
  const auto batched = [](Shape sizes) {
    sizes.insert(sizes.begin(), 1);
    return sizes;
  };
  if (shape_fits(batched(shape), wanted)) {
    return by_slice("add a batch dimension", batched(shape), "None");
  }
  if (!shape.empty() && shape[0] == 1 && shape_fits(std::span(shape).subspan(1), wanted)) {
    return by_slice("remove the leading dimension", Shape(shape.begin() + 1, shape.end()), "0");
  }
  Shape extended = shape;
  extended.push_back(1);
  if (shape_fits(extended, wanted)) {
    return by_slice("put each value in its own [ ]", extended, "...,None");
  }
  // Where both fit, one of them would mistake an axis for the channels.
  const bool channels_lead = shape_fits(batched(batched(shape)), wanted);
  if (channels_lead != shape_fits(batched(extended), wanted)) {
    return by_slice("add two dimensions", batched(channels_lead ? batched(shape) : extended),
                    channels_lead ? "None,None" : "None,...,None");
  }
  Shape moved = shape;
  std::vector<size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  for (const char* const layouts :
       {"NHWC, and the model takes NCHW", "NCHW, and the model takes NHWC"}) {
    if (shape.size() < 3) break;
    std::rotate(moved.end() - 3, moved.end() - 1, moved.end());
    std::rotate(order.end() - 3, order.end() - 1, order.end());
    if (!shape_fits(moved, wanted) && !shape_fits(batched(moved), wanted)) continue;
    Hint edits = Option{Flag::kTranspose, fmt::to_string(fmt::join(order, ","))};
    if (!shape_fits(moved, wanted)) edits = edits.then(Option{Flag::kStack, "0"}, " ");
    return {"this looks like {}; use {}, since a reshape would scramble it", layouts, edits};
  }
  return picture_help(shape, wanted);
}

}  // namespace tenvert
