#include "tensor/picture.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "findings/finding.h"
#include "tensor/convert.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

bool is_channel_count(int64_t size) { return size == 1 || size == 3 || size == 4; }

Shape without_batch(Shape shape) {
  while (shape.size() > 2 && shape[0] == 1) shape.erase(shape.begin());
  return shape;
}

Hint how_to_pick_image(const Tensor& tensor) {
  const size_t rank = tensor.ndim();
  if (tensor.count() == 0) return {};
  if (rank < 2) return {"make it one row with {}", Option{Flag::kReshape, "1,-1"}};
  const int64_t planes = tensor.shape()[rank - 3];
  const bool ends_in_picture = planes == 3 || is_channel_count(tensor.shape().back());
  std::string index = "0";
  for (size_t left = rank - 1; left > (ends_in_picture ? 3U : 2U); --left) index += ",0";
  return {"pick one image with {}, as in {}", Flag::kSlice, Option{Flag::kSlice, index}};
}

Tensor as_pixels(const Tensor& tensor, const Place& place) {
  if (is_text(tensor.dtype()) || is_complex(tensor.dtype())) {
    refuse(Rule::kUnsupportedDtype, place, tensor.type().describe() + " cannot be drawn",
           is_text(tensor.dtype())
               ? Hint("if it holds a picture's file, write that with {}", Option{Flag::kTo, "blob"})
               : "");
  }
  Shape shape = without_batch(tensor.shape());
  if (shape.size() == 2) shape.push_back(1);
  if (shape.size() != 3 || tensor.count() == 0 ||
      !(is_channel_count(shape[0]) || is_channel_count(shape[2]))) {
    refuse(Rule::kBadShape, place,
           "shape " + format_shape(tensor.shape()) +
               " is not a matrix, nor HWC or CHW with 1, 3 or 4 channels",
           how_to_pick_image(tensor));
  }
  if (shape[0] == 4 && is_float(tensor.dtype()) && !is_channel_count(shape[2])) {
    refuse(Rule::kBadShape, place,
           "shape " + format_shape(tensor.shape()) +
               " may be four matrices, such as attention heads, or one RGBA picture",
           Hint("pick a matrix with {}; for a picture, convert it with {} {}",
                Option{Flag::kSlice, tensor.ndim() > 3 ? "0,0" : "0"}, Flag::kSqueeze,
                Option{Flag::kTranspose, "1,2,0"}));
  }
  Tensor values = converted(tensor, DType::kFloat64).viewed_as({DType::kFloat64, shape});
  if (is_channel_count(shape[2])) return values;
  return strided_view(values, {shape[1], shape[2], shape[0]},
                      {0, {shape[2], 1, shape[1] * shape[2]}});
}

size_t mark_of(double not_finite) { return std::isnan(not_finite) ? 0 : not_finite > 0 ? 1 : 2; }

uint8_t to_byte(double level) { return static_cast<uint8_t>(std::lround(level)); }

// From dark blue through green to yellow: it brightens evenly, and has no magenta.
Rgba heat(double share) {
  constexpr std::array<std::array<double, 3>, 5> kStops = {
      {{20, 20, 80}, {45, 85, 145}, {30, 145, 140}, {100, 200, 95}, {250, 230, 40}}};
  const double position = share * (kStops.size() - 1);
  const size_t below = std::min(static_cast<size_t>(position), kStops.size() - 2);
  Rgba color = {0, 0, 0, 255};
  for (size_t i = 0; i < 3; ++i) {
    color[i] = to_byte(
        std::lerp(kStops[below][i], kStops[below + 1][i], position - static_cast<double>(below)));
  }
  return color;
}

// The part of `size` that the pixel at `index` of `new_size` covers.
std::pair<size_t, size_t> covered(size_t index, size_t new_size, size_t size) {
  const size_t first = index * size / new_size;
  return {first, std::max(first + 1, (index + 1) * size / new_size)};
}

}  // namespace

Picture::Picture(const Tensor& tensor, const Place& place)
    : pixels_(as_pixels(tensor, place)), is_heat_map_(without_batch(tensor.shape()).size() == 2) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  find_element<double>(converted(tensor, DType::kFloat64), [&](double value) {
    if (!std::isfinite(value)) has_marks_[mark_of(value)] = true;
    least = std::isfinite(value) ? std::min(least, value) : least;
    most = std::isfinite(value) ? std::max(most, value) : most;
    return false;
  });
  // Pictures in the usual ranges keep their brightness.
  if (!is_heat_map_ && is_integer(tensor.dtype()) && least >= 0 && most <= 255) {
    high_ = 255;
  } else if (least <= most && (is_heat_map_ || least < 0 || most > 1)) {
    low_ = least;
    high_ = most;
  }
}

Shape Picture::check(const Tensor& tensor, const Place& place) {
  return as_pixels(tensor, place).shape();
}

Rgba Picture::color(std::span<const double> values) const {
  size_t mark = kMarks.size();
  for (const double value : values)
    mark = std::isfinite(value) ? mark : std::min(mark, mark_of(value));
  if (mark < kMarks.size()) return kMarks[mark].color;
  const auto share = [&](double value) {
    if (value >= high_ || value <= low_) return value > low_ ? 1.0 : 0.0;
    return (value / 2 - low_ / 2) /
           std::max(high_ / 2 - low_ / 2, std::numeric_limits<double>::denorm_min());
  };
  if (is_heat_map_) return heat(share(values[0]));
  Rgba color = {0, 0, 0, 255};
  for (size_t i = 0; i < std::max<size_t>(3, values.size()); ++i) {
    color[i] = to_byte(255 * share(values[i % values.size()]));
  }
  return color;
}

std::vector<Rgba> Picture::row(size_t index, size_t new_height, size_t new_width) const {
  const size_t depth = channels();
  std::vector<double> means(new_width * depth);
  const auto [top, bottom] = covered(index, new_height, height());
  Buffer scratch;
  for (size_t y = top; y < bottom; ++y) {
    const auto values = pixels_.read_as<double>(y * width() * depth, width() * depth, scratch);
    for (size_t column = 0; column < new_width; ++column) {
      const auto [left, right] = covered(column, new_width, width());
      const auto area = static_cast<double>((right - left) * (bottom - top));
      for (size_t i = left * depth; i < right * depth; ++i)
        means[column * depth + i % depth] += values[i] / area;
    }
  }
  std::vector<Rgba> colors(new_width);
  for (size_t column = 0; column < new_width; ++column) {
    colors[column] = color(std::span(means).subspan(column * depth, depth));
  }
  return colors;
}

}  // namespace tenvert
