#include "models/picture_help.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tenvert {
namespace {

// A shape read as that of a picture, or of a batch of them. Any size may be kAnySize.
struct PictureAxes {
  enum class ChannelAxis { kNone, kLast, kFirst };

  std::optional<int64_t> batch;
  int64_t height;
  int64_t width;
  int64_t channels;
  ChannelAxis axis;
};
using ChannelAxis = PictureAxes::ChannelAxis;

std::optional<PictureAxes> picture_axes(std::span<const int64_t> shape) {
  const auto are_channels = [](int64_t size) { return size >= 1 && size <= 4; };
  if (shape.size() == 2) return PictureAxes{{}, shape[0], shape[1], 1, ChannelAxis::kNone};
  if (shape.size() != 3 && shape.size() != 4) return std::nullopt;
  const auto batch = shape.size() == 4 ? std::optional(shape[0]) : std::nullopt;
  const auto last = shape.last(3);
  if (are_channels(last[2]))
    return PictureAxes{batch, last[0], last[1], last[2], ChannelAxis::kLast};
  if (are_channels(last[0]))
    return PictureAxes{batch, last[1], last[2], last[0], ChannelAxis::kFirst};
  if (batch) return std::nullopt;
  return PictureAxes{last[0], last[1], last[2], 1, ChannelAxis::kNone};
}

Shape sizes_or_any(std::span<const Dimension> dimensions) {
  Shape sizes(dimensions.size());
  std::ranges::transform(dimensions, sizes.begin(), size_or_any);
  return sizes;
}

int64_t size_for(int64_t given, int64_t wanted) { return wanted == kAnySize ? given : wanted; }

// Empty if no edits make the pixels fit, or if they do fit. Updates `picture`.
Hint pixel_edits(PictureAxes& picture, const PictureAxes& wanted, const std::string& limit) {
  Hint edits;
  if (picture.channels != wanted.channels ||
      (picture.axis == ChannelAxis::kLast && wanted.axis == ChannelAxis::kNone)) {
    if (wanted.channels != 1 && wanted.channels != 3) return {};
    edits = Option{Flag::kChannels, limit + std::to_string(wanted.channels)};
    picture.axis = wanted.channels == 1 ? ChannelAxis::kNone : ChannelAxis::kLast;
  }
  const int64_t height = size_for(picture.height, wanted.height);
  const int64_t width = size_for(picture.width, wanted.width);
  if ((height == picture.height && width == picture.width) || height < 0 || width < 0) return edits;
  const Hint resize = Option{Flag::kResize, fmt::format("{}{},{}", limit, height, width)};
  // --resize takes no batch that lacks an axis of channels.
  return picture.axis == ChannelAxis::kNone ? resize.then(edits, " ") : edits.then(resize, " ");
}

// For a picture whose channels, if it has an axis of them, come last.
Hint axis_edits(const PictureAxes& picture, const PictureAxes& wanted, const std::string& limit) {
  Hint edits;
  std::string index = wanted.batch && !picture.batch ? "None," : "";
  if (picture.axis == ChannelAxis::kLast && wanted.axis == ChannelAxis::kFirst)
    edits = Option{Flag::kTranspose, limit + (picture.batch ? "0,3,1,2" : "2,0,1")};
  if (picture.axis == ChannelAxis::kNone && wanted.axis != ChannelAxis::kNone)
    index += wanted.axis == ChannelAxis::kLast ? "...,None," : picture.batch ? ":,None," : "None,";
  if (index.empty()) return edits;
  index.pop_back();
  return edits.then(Option{Flag::kSlice, limit + index}, " ");
}

}  // namespace

Hint picture_help(DType dtype, const Shape& shape, std::span<const Dimension> wanted,
                  const std::string& limit) {
  std::optional<PictureAxes> from = picture_axes(shape);
  const std::optional<PictureAxes> to = picture_axes(sizes_or_any(wanted));
  if (!from || !to || std::ranges::min(shape) < 1 || to->height == 0 || to->width == 0) return {};
  const bool takes_pictures = wanted.size() == 4 || to->channels == 3;
  if (dtype != DType::kUint8 && !(is_float(dtype) && takes_pictures)) return {};
  const int64_t count = from->batch.value_or(1);
  if (to->batch ? size_for(count, *to->batch) != count : from->batch.has_value()) return {};

  const bool is_as_read = from->axis == ChannelAxis::kLast || shape.size() == 2;
  const Hint first = pixel_edits(*from, *to, limit);
  if (first.empty()) return {};
  const Hint last = is_as_read ? axis_edits(*from, *to, limit) : Hint();
  if (is_as_read && dtype == DType::kUint8)
    return {"if this is a picture, convert it with {}", first.then(last, " ")};
  const Hint help(
      "if this is a picture, convert it with {} after any {} or {} and before the other edits",
      first, Flag::kResize, Flag::kCrop);
  return last.empty() ? help : Hint("{}, and {} after them", help, last);
}

bool is_picture_file(const Tensor& tensor) {
  if (!is_text(tensor.dtype()) || tensor.count() == 0) return false;
  constexpr std::array<Bytes, 5> kStarts = {"\xff\xd8\xff", "\x89PNG", "/9j/", "_9j_", "iVBORw0K"};
  Buffer scratch;
  const Bytes first = tensor.read_as<Bytes>(0, 1, scratch)[0];
  return std::ranges::any_of(kStarts, [&](Bytes start) { return first.starts_with(start); });
}

Hint picture_file_help(const TensorSpec& spec, const std::string& limit) {
  Hint help(
      "this is a picture's file, and the model takes its pixels; give `tenvert convert` the "
      "picture as {}, without an @",
      ShellWord{spec.name.empty() ? "FILE" : spec.name + "=FILE"});
  const std::optional<PictureAxes> to =
      picture_axes(sizes_or_any(spec.shape.value_or(std::vector<Dimension>())));
  if (!to) return help;
  // The file's size and channels are not known here, so the edits suit any.
  PictureAxes from = {{}, kAnySize, kAnySize, kAnySize, ChannelAxis::kLast};
  const Hint pixels = pixel_edits(from, *to, limit);
  if (pixels.empty()) return help;
  return {"{}, and with {}", help, pixels.then(axis_edits(from, *to, limit), " ")};
}

}  // namespace tenvert
