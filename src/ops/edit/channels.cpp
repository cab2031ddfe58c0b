#include "ops/edit/channels.h"

#include <algorithm>
#include <array>

#include "base/isa.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "tensor/cmyk.h"

namespace tenvert {
namespace {

template <size_t kChannels>
using Pixel = std::array<uint8_t, kChannels>;

// `change` takes a Pixel<kFrom>, and gives a Pixel of any size.
template <size_t kFrom, class Change>
Tensor each_pixel(const Tensor& tensor, Shape shape, Change change) {
  constexpr size_t kTo = sizeof(change(Pixel<kFrom>()));
  return {{DType::kUint8, std::move(shape)}, [=](size_t first, size_t count, char* out) {
            const size_t pixels = (first + count + kTo - 1) / kTo - first / kTo;
            Scratch scratch;
            const char* const given =
                tensor.read(first / kTo * kFrom, pixels * kFrom, scratch.input).data();
            char* const made = scratch.output.reserve(pixels * kTo);
            with_best_isa([=] {
              for (size_t i = 0; i < pixels; ++i)
                store(made + i * kTo, change(load<Pixel<kFrom>>(given + i * kFrom)));
            });
            std::copy_n(made + first % kTo, count, out);
          }};
}

// `change` takes a colour's value and the pixel's alpha.
template <class Change>
Tensor each_color(const Pixels& pixels, Change change) {
  const auto by_alpha = [=](auto pixel) {
    for (size_t i = 0; i + 1 < pixel.size(); ++i) pixel[i] = change(pixel[i], pixel.back());
    return pixel;
  };
  return pixels.channels == 2 ? each_pixel<2>(pixels.tensor, pixels.tensor.shape(), by_alpha)
                              : each_pixel<4>(pixels.tensor, pixels.tensor.shape(), by_alpha);
}

// The product of two shares of 255, rounded to nearest.
uint8_t share_of(unsigned a, unsigned b) { return static_cast<uint8_t>((a * b + 127) / 255); }

template <size_t kChannels>
Pixel<3> rgb_of_gray(Pixel<kChannels> pixel) {
  return {pixel[0], pixel[0], pixel[0]};
}

template <size_t kChannels>
Pixel<3> rgb_of_colors(Pixel<kChannels> pixel) {
  return {pixel[0], pixel[1], pixel[2]};
}

Pixel<3> rgb_of_cmyk(Pixel<4> inks) {
  const auto left = [&](size_t i) { return share_of(255U - inks[i], 255U - inks[3]); };
  return {left(0), left(1), left(2)};
}

// The weights of ITU-R 601, in 16 bits.
Pixel<1> luma(Pixel<3> rgb) {
  return {static_cast<uint8_t>((rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 0x8000) >> 16)};
}

template <size_t kFrom, Pixel<3> (*kRgb)(Pixel<kFrom>)>
Tensor as_gray_or_rgb(const Tensor& tensor, const Shape& shape, bool is_gray) {
  return is_gray ? each_pixel<kFrom>(tensor, shape, [](auto pixel) { return luma(kRgb(pixel)); })
                 : each_pixel<kFrom>(tensor, shape, [](auto pixel) { return kRgb(pixel); });
}

}  // namespace

Channels Channels::parse(std::string_view text) {
  if (text == "1" || text == "3") return {text == "1"};
  throw UsageError("--channels takes 1 or 3, found " + quote(text), "1 is gray, and 3 is RGB");
}

Tensor Channels::apply(const Tensor& tensor, const Place& place) const {
  const size_t given = Pixels::of(tensor, "--channels", Flag::kChannels, place).channels;
  Shape shape = tensor.shape();
  if (shape.size() > 2) shape.pop_back();
  if (!is_gray) shape.push_back(3);
  if (given == (is_gray ? 1 : 3)) return tensor.viewed_as({DType::kUint8, std::move(shape)});
  if (given == 1) return as_gray_or_rgb<1, rgb_of_gray<1>>(tensor, shape, is_gray);
  if (given == 2) return as_gray_or_rgb<2, rgb_of_gray<2>>(tensor, shape, is_gray);
  if (given == 3) return as_gray_or_rgb<3, rgb_of_colors<3>>(tensor, shape, is_gray);
  return is_cmyk(tensor) ? as_gray_or_rgb<4, rgb_of_cmyk>(tensor, shape, is_gray)
                         : as_gray_or_rgb<4, rgb_of_colors<4>>(tensor, shape, is_gray);
}

Tensor premultiplied(const Pixels& pixels) {
  return each_color(pixels, [](uint8_t color, uint8_t alpha) { return share_of(color, alpha); });
}

Tensor unpremultiplied(const Pixels& pixels) {
  return each_color(pixels, [](uint8_t color, uint8_t alpha) {
    return alpha == 0 ? color : static_cast<uint8_t>(std::min(255 * color / alpha, 255));
  });
}

}  // namespace tenvert
