#include "formats/png/writer.h"

#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <new>
#include <string>

#include "base/limits.h"
#include "formats/common/pixels.h"
#include "tensor/picture.h"

namespace tenvert {
namespace {

class PngWriter {
 public:
  explicit PngWriter(const Sink& sink)
      : sink_(sink),
        png_(png_create_write_struct(
            PNG_LIBPNG_VER_STRING, nullptr,
            [](png_structp png, png_const_charp) { png_longjmp(png, 1); },
            [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_write_fn(png_, &made_, on_write, [](png_structp) {});
  }
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }

  void write(const Tensor& pixels) {
    constexpr std::array kColorTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                        PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const Shape& shape = pixels.shape();
    const int color_type = kColorTypes.at(shape.size() > 2 ? static_cast<size_t>(shape[2] - 1) : 0);
    guarded([&] {
      png_set_IHDR(png_, info_, static_cast<png_uint_32>(shape[1]),
                   static_cast<png_uint_32>(shape[0]), pixels.dtype() == DType::kUint16 ? 16 : 8,
                   color_type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                   PNG_FILTER_TYPE_DEFAULT);
      png_write_info(png_, info_);
      png_set_swap(png_);
    });
    const size_t row_size = pixels.nbytes() / static_cast<size_t>(shape[0]);
    std::string row;
    pixels.write_to(Sink([&](Bytes piece) {
      while (!piece.empty()) {
        const Bytes taken = piece.substr(0, row_size - row.size());
        piece.remove_prefix(taken.size());
        row += taken;
        if (row.size() < row_size) return;
        guarded([&] { png_write_row(png_, reinterpret_cast<png_const_bytep>(row.data())); });
        row.clear();
      }
    }));
    guarded([&] { png_write_end(png_, nullptr); });
  }

 private:
  // libpng leaves `step` by longjmp, so `step` must own nothing. With sizes that have been checked,
  // libpng fails only for lack of memory. The sink may throw, so it is called outside of libpng.
  template <class Step>
  void guarded(const Step& step) {
    if (setjmp(png_jmpbuf(png_)) != 0) throw std::bad_alloc();
    step();
    if (!made_.empty()) sink_(made_);
    made_.clear();
  }

  static void on_write(png_structp png, png_bytep bytes, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(png))
        ->append(reinterpret_cast<const char*>(bytes), size);
  }

  const Sink& sink_;
  std::string made_;
  png_structp png_;
  png_infop info_;
};

bool has_pixel_dtype(const Tensor& tensor) {
  return tensor.dtype() == DType::kUint8 || tensor.dtype() == DType::kUint16;
}

bool is_pixel_shape(const Shape& shape) {
  return shape.size() == 2 || (shape.size() == 3 && shape[2] >= 2 && shape[2] <= 4);
}

Hint how_to_keep_values(const Tensor& tensor) {
  Shape squeezed = tensor.shape();
  std::erase(squeezed, 1);
  if (has_pixel_dtype(tensor) && is_pixel_shape(squeezed))
    return {"to write the values themselves, add {}", Flag::kSqueeze};
  return "only uint8 and uint16 of shape [H, W] or [H, W, 2 to 4] are written exactly";
}

Tensor drawn(const Picture& picture) {
  const size_t height = picture.height();
  const size_t width = picture.width();
  const size_t depth = picture.channels() == 4 ? 4 : 3;
  const TensorType type = pixels_type(DType::kUint8, height, width, depth);
  Buffer pixels;
  auto* const first = reinterpret_cast<uint8_t*>(pixels.reserve(type.storage_size()));
  parallel_for(height, [&](size_t y, Scratch&) {
    uint8_t* out = first + y * width * depth;
    for (const Rgba& color : picture.row(y, height, width))
      out = std::copy_n(color.begin(), depth, out);
  });
  return {type, std::move(pixels).share(type.storage_size())};
}

}  // namespace

Emitter write_png(const Document& document, const WriteContext& context) {
  const Tensor& tensor = std::get<Tensor>(document.root.value);
  const bool is_exact =
      has_pixel_dtype(tensor) && is_pixel_shape(tensor.shape()) && tensor.count() > 0;
  const Shape shape = is_exact ? tensor.shape() : Picture::check(tensor, {});
  const auto height = static_cast<size_t>(shape[0]);
  const auto width = static_cast<size_t>(shape[1]);
  if (width > PNG_USER_WIDTH_MAX || height > PNG_USER_HEIGHT_MAX || width * height > kMaxPixels) {
    refuse(Rule::kLimit, {}, "a PNG has at most a million pixels a side, and 2^28 in all",
           Hint("take every tenth value with {}", Option{Flag::kSlice, "::10,::10"}));
  }
  if (!is_exact) {
    context.findings.warn(Rule::kLossy, {document.name},
                          "the PNG is a drawing of " + tensor.type().describe() +
                              ", and does not read back as that tensor",
                          how_to_keep_values(tensor));
  }
  return [tensor, is_exact](const Sink& sink) {
    PngWriter(sink).write(is_exact ? tensor : drawn(Picture(tensor, {})));
  };
}

}  // namespace tenvert
