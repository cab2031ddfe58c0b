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
  constexpr const char* kGrayHelp = "if this is a gray picture, save it as RGB first";
  for (const size_t channels : {0U, 2U}) {
    if (size_or_any(wanted.last(3)[channels]) != 3) continue;
    const size_t height = channels == 0 ? 1 : 0;
    const auto area = wanted.last(3).subspan(height, 2);
    if (shape.size() >= 3) {
      const auto given = std::span(shape).last(3);
      if (given[channels] == 1) return kGrayHelp;
      if (given[channels] == 4)
        return "if this is an RGBA picture, drop its alpha with --slice ...,:3";
      if (given[channels] == 3 && !shape_fits(given.subspan(height, 2), area))
        return "if this is a picture, resize it first; tenvert does not";
    }
    if (shape.size() < std::min<size_t>(wanted.size(), 4) && shape.back() > 4 &&
        shape_fits(std::span(shape).last(2), area))
      return kGrayHelp;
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
  for (const auto& [sizes, index] : {std::pair(batched(batched(shape)), "None,None"),
                                     std::pair(batched(extended), "None,...,None")}) {
    if (!shape_fits(sizes, wanted)) continue;
    return fmt::format("add two dimensions, to make it {}, as with convert --slice {}",
                       format_shape(sizes), index);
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
