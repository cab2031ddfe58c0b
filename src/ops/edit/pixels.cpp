#include "ops/edit/pixels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/limits.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "findings/finding.h"
#include "ops/edit/axes.h"
#include "tensor/cmyk.h"

namespace tenvert {
namespace {

constexpr size_t kMaxSide = 1'000'000;

bool may_be_channels(int64_t size) { return size >= 1 && size <= 4; }

Hint help_for_dtype(const Tensor& tensor, Flag flag) {
  if (is_text(tensor.dtype()))
    return "for a picture's pixels, give its file without an @ before it";
  if (tensor.dtype() == DType::kUint16)
    return {"for a picture of 16 bits, put {} {} {} before it", Option{Flag::kDivide, "256"},
            Option{Flag::kCast, "uint8"}, Flag::kLossy};
  Hint by_cast("if the values are pixels from 0 to 255, put {} before it",
               Option{Flag::kCast, "uint8"});
  if (!is_float(tensor.dtype())) return by_cast;
  return {"edits run in the order typed, so {} belongs before {}, {} and {}; {}",
          flag,
          Flag::kSubtract,
          Flag::kDivide,
          Flag::kCast,
          by_cast};
}

Hint help_for_shape(const Shape& shape, Flag flag) {
  const size_t rank = shape.size();
  if (rank < 2) return {"first give the pixels their shape with {}", Flag::kReshape};
  if (std::ranges::count(shape, 0) > 0) return {};
  Hint help;
  if (may_be_channels(shape[rank - 3]) && rank <= 4) {
    help = {"if the channels come first, {} belongs before {}, or after {}", flag, Flag::kTranspose,
            Option{Flag::kTranspose, rank == 3 ? "1,2,0" : "0,2,3,1"}};
  }
  return help.then(
      {"for a batch of gray pictures, put {} before it", Option{Flag::kSlice, "...,None"}});
}

// Where the crop starts: negative if the picture is padded. A half rounds to even, as in Python.
int64_t crop_start(size_t side, size_t wanted) {
  const int64_t spare = static_cast<int64_t>(side) - static_cast<int64_t>(wanted);
  return spare < 0 ? spare / 2 : std::llrint(static_cast<double>(spare) / 2);
}

}  // namespace

PictureSize PictureSize::parse(std::string_view text, std::string_view option, Flag flag) {
  std::vector<size_t> sides;
  for (const std::string_view part : split_list(text))
    sides.push_back(to_integer<uint64_t>(part).value_or(0));
  // 640x480 is refused, since people put the width first in that form.
  if (sides.empty() || sides.size() > 2 || std::ranges::count(sides, 0U) > 0) {
    throw UsageError(fmt::format("{} takes H,W or N, from 1 on, found {}", option, quote(text)),
                     Hint("write it as in {}, with the height first, or {}",
                          Option{flag, "480,640"}, Option{flag, "224"}));
  }
  return {sides.front(), sides.back()};
}

Pixels Pixels::of(const Tensor& tensor, std::string_view option, Flag flag, const Place& place) {
  const auto with_limit = [&](const Hint& help) {
    if (place.path.empty()) return help;
    return help.then({"to edit only the pictures, put GLOB= before the value of {}", flag});
  };
  if (tensor.dtype() != DType::kUint8) {
    refuse(
        Rule::kUnsupportedDtype, place,
        fmt::format("{} is for pixels of uint8, and this is {}", option, tensor.type().describe()),
        with_limit(help_for_dtype(tensor, flag)));
  }
  Shape shape = tensor.shape();
  if (shape.size() == 2) shape.push_back(1);
  if (shape.size() < 3 || !may_be_channels(shape.back()) || tensor.count() == 0) {
    throw UsageError(
        fmt::format("{} takes pictures [H, W], [H, W, C] or [N, H, W, C] with 1 to 4 channels, "
                    "found {}",
                    option, describe_tensor(tensor, place)),
        with_limit(help_for_shape(tensor.shape(), flag)));
  }
  const auto from_end = [&](size_t axis) {
    return static_cast<size_t>(shape[shape.size() - axis]);
  };
  return {tensor, {from_end(3), from_end(2)}, from_end(1)};
}

TensorType Pixels::type_at(PictureSize other, const Place& place) const {
  for (const auto& [height, width] : {size, other}) {
    if (height <= kMaxSide && width <= kMaxSide && height * width <= kMaxPixels) continue;
    refuse(Rule::kLimit, place,
           fmt::format("the edit needs a picture {} high and {} wide, and the limits are {} for a "
                       "side and {} pixels in all",
                       with_commas(height), with_commas(width), with_commas(kMaxSide),
                       with_commas(kMaxPixels)),
           "choose a smaller size");
  }
  Shape shape = tensor.shape();
  const size_t first = std::max<size_t>(shape.size(), 3) - 3;
  shape[first] = static_cast<int64_t>(other.height);
  shape[first + 1] = static_cast<int64_t>(other.width);
  TensorType type(DType::kUint8, std::move(shape), place);
  if (type.count() > std::max(tensor.count(), kMaxImpliedBytes)) {
    refuse(Rule::kLimit, place, type.describe() + " would take over 2 GiB",
           "choose a smaller size, or fewer pictures");
  }
  return type;
}

Tensor Crop::apply(const Tensor& tensor, const Place& place) const {
  const Pixels from = Pixels::of(tensor, "--crop", Flag::kCrop, place);
  const auto height = static_cast<int64_t>(from.size.height);
  const auto length = static_cast<int64_t>(from.row_length());
  const int64_t top = crop_start(from.size.height, size.height);
  const int64_t left =
      crop_start(from.size.width, size.width) * static_cast<int64_t>(from.channels);
  const auto new_height = static_cast<int64_t>(size.height);
  const auto new_length = static_cast<int64_t>(size.width * from.channels);
  const Tensor result(from.type_at(size, place), [=](size_t first, size_t count, char* out) {
    std::fill_n(out, count, 0);
    const auto begin = static_cast<int64_t>(first);
    const auto end = static_cast<int64_t>(first + count);
    for (int64_t row = begin / new_length; row * new_length < end; ++row) {
      const int64_t y = row % new_height + top;
      // Where the picture's own row would start in the result.
      const int64_t origin = row * new_length - left;
      const int64_t start = std::max({begin, row * new_length, origin});
      const int64_t stop = std::min({end, (row + 1) * new_length, origin + length});
      if (y < 0 || y >= height || start >= stop) continue;
      tensor.copy_to(static_cast<size_t>((row / new_height * height + y) * length + start - origin),
                     static_cast<size_t>(stop - start), out + (start - begin));
    }
  });
  return is_cmyk(tensor) ? marked_as_cmyk(result) : result;
}

}  // namespace tenvert
