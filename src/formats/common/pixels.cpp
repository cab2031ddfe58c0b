#include "formats/common/pixels.h"

#include <fmt/format.h>

#include <array>

#include "base/limits.h"
#include "base/text.h"

namespace tenvert {
namespace {

// Returns 1, for upright, if the orientation is absent or cannot be read.
size_t orientation_in(Bytes exif) {
  const bool is_big_endian = exif.starts_with("MM");
  const auto number_at = [&](size_t at, size_t size) {
    size_t value = 0;
    for (size_t i = 0; i < size && at + size <= exif.size(); ++i)
      value = value << 8 | static_cast<uint8_t>(exif[at + (is_big_endian ? i : size - 1 - i)]);
    return value;
  };
  constexpr size_t kOrientationTag = 0x112;
  constexpr size_t kEntrySize = 12;
  const size_t directory = number_at(4, 4);
  for (size_t i = 0; i < number_at(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntrySize;
    if (number_at(entry, 2) == kOrientationTag) return number_at(entry + 8, 2);
  }
  return 1;
}

}  // namespace

TensorType pixels_type(DType dtype, size_t height, size_t width, size_t channels) {
  if (height * width > kMaxPixels) {
    refuse(Rule::kLimit, {},
           fmt::format("the picture has {} by {} pixels, and the limit is {} in all",
                       with_commas(width), with_commas(height), with_commas(kMaxPixels)),
           "scale it down, or cut it into tiles");
  }
  Shape shape = {static_cast<int64_t>(height), static_cast<int64_t>(width)};
  if (channels > 1) shape.push_back(static_cast<int64_t>(channels));
  return {dtype, std::move(shape)};
}

void warn_of_orientation(Bytes exif, Findings& findings) {
  constexpr std::array<std::string_view, 7> kShown = {
      "mirrored",          "turned by 180 degrees", "upside down and mirrored",
      "transposed",        "turned to the right",   "transposed and turned by 180 degrees",
      "turned to the left"};
  const size_t orientation = orientation_in(exif);
  if (orientation < 2 || orientation > 8) return;
  findings.warn(
      Rule::kReinterpreted, {},
      fmt::format("the pixels are read as stored, but viewers show them {} (EXIF "
                  "orientation {})",
                  kShown.at(orientation - 2), orientation),
      "if the model needs them upright, turn them first, as with ImageOps.exif_transpose");
}

void refuse_picture(std::string_view format, bool is_cut, size_t position, std::string_view cause) {
  if (is_cut) {
    refuse(Rule::kTruncated, {},
           fmt::format("the {} stops at byte {}, before its end", format, with_commas(position)),
           "copy or download it again");
  }
  refuse(Rule::kCorrupt, {},
         fmt::format("the {} cannot be decoded near byte {}: {}", format, with_commas(position),
                     cause),
         "copy it again, as binary data, or save it anew");
}

}  // namespace tenvert
