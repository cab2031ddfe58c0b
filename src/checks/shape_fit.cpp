#include "checks/shape_fit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace tenvert {

namespace {

// For a model that takes three channels, before or after the height and the width.
std::string picture_help(const Shape& shape, std::span<const Dimension> wanted) {
  if (shape.size() < 2 || wanted.size() < 3) return "";
  const auto given = std::span(shape).last(std::min<size_t>(shape.size(), 3));
  const bool is_one_plane = shape.size() == 2 || (shape.size() == 3 && shape[0] == 1);
  for (const size_t channels : {0U, 2U}) {
    if (size_or_any(wanted.last(3)[channels]) != 3) continue;
    const int64_t depth = given.size() == 3 ? given[channels] : 1;
    if (depth == 4) return "if this is an RGBA picture, drop its alpha with --slice ...,:3";
    const size_t height = channels == 0 ? 1 : 0;
    if (depth == 3 && !shape_fits(given.subspan(height, 2), wanted.last(3).subspan(height, 2)))
      return "if this is a picture, resize it first; tenvert does not";
    if (wanted.size() == 4 && (depth == 1 || is_one_plane))
      return "if this is a gray picture, save it as RGB first";
  }
  return "";
}

}  // namespace

bool shape_fits(std::span<const int64_t> shape, std::span<const Dimension> wanted) {
  return std::ranges::equal(shape, wanted, [](int64_t size, const Dimension& dimension) {
    const int64_t fixed = size_or_any(dimension);
    return fixed == kAnySize || fixed == size || size == kAnySize;
  });
}

std::string shape_help(const Shape& shape, std::span<const Dimension> wanted) {
  const auto batched = [](Shape sizes) {
    sizes.insert(sizes.begin(), 1);
    return sizes;
  };
  if (shape_fits(batched(shape), wanted)) {
    return fmt::format("add a batch dimension, to make it {}, as with convert --slice None",
                       format_shape(batched(shape)));
  }
  if (!shape.empty() && shape[0] == 1 && shape_fits(std::span(shape).subspan(1), wanted)) {
    return fmt::format("remove the leading dimension, to make it {}, as with convert --slice 0",
                       format_shape(std::span(shape).subspan(1)));
  }
  Shape extended = shape;
  extended.push_back(1);
  if (shape_fits(extended, wanted)) {
    return fmt::format(
        "put each value in its own [ ], to make it {}, as with convert --slice ...,None",
        format_shape(extended));
  }
  // Where both fit, one of them would mistake an axis for the channels.
  const bool channels_lead = shape_fits(batched(batched(shape)), wanted);
  if (channels_lead != shape_fits(batched(extended), wanted)) {
    return fmt::format("add two dimensions, to make it {}, as with convert --slice {}",
                       format_shape(batched(channels_lead ? batched(shape) : extended)),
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
    return fmt::format(
        "this looks like {}; use --transpose {}{}, since a reshape would scramble it", layouts,
        fmt::join(order, ","), shape_fits(moved, wanted) ? "" : " --stack 0");
  }
  return picture_help(shape, wanted);
}

}  // namespace tenvert
