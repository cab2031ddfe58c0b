#include "formats/png/png.h"

#include <png.h>

#include "base/usage_error.h"
#include "formats/common/pixels.h"
#include "formats/png/reader.h"
#include "tensor/picture.h"

namespace tenvert {
namespace {

Emitter write_png(const Document& document, const WriteContext& /*context*/) {
  const Tensor& tensor = std::get<Tensor>(document.root.value);
  const Shape shape = Picture::check(tensor, {});
  const auto height = static_cast<size_t>(shape[0]);
  const auto width = static_cast<size_t>(shape[1]);
  if (width > PNG_USER_WIDTH_MAX || height > PNG_USER_HEIGHT_MAX || width * height > kMaxPixels) {
    refuse(Rule::kLimit, {}, "a PNG has at most a million pixels a side, and 2^28 in all",
           Hint("take every tenth value with {}", Option{Flag::kSlice, "::10,::10"}));
  }
  const Picture picture(tensor, {});
  const size_t depth = picture.channels() == 4 ? 4 : 3;
  std::vector<uint8_t> pixels(width * height * depth);
  parallel_for(height, [&](size_t y, Scratch&) {
    uint8_t* out = &pixels[y * width * depth];
    for (const Rgba& color : picture.row(y, height, width))
      out = std::copy_n(color.begin(), depth, out);
  });

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(height);
  image.format = depth == 4 ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB;
  // Deflate adds far less than this to data that it cannot shrink.
  png_alloc_size_t size = (pixels.size() + height) / 4 * 5 + 1024;
  Buffer file;
  if (png_image_write_to_memory(&image, file.reserve(size), &size, 0, pixels.data(), 0, nullptr) ==
      0) {
    throw UsageError(std::string("cannot make the PNG: ") + image.message);
  }
  return [bytes = std::move(file).share(size)](const Sink& sink) { sink(bytes.view); };
}

}  // namespace

constexpr Schema kPng = {
    .name = "png",
    .description = "Read as pixels; written as a heat map of a matrix, or a picture of HWC or CHW",
    .capabilities = {Layout::kNamedTensor, kAllDTypes},
    .extensions = {".png"},
    .is_certain = probe_magic<has_png_magic>,
    .file = FileCodec{read_png, write_png},
};

}  // namespace tenvert
