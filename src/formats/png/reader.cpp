#include "formats/png/reader.h"

#include <png.h>

#include <csetjmp>

#include "formats/common/pixels.h"
#include "formats/common/trailing.h"

namespace tenvert {
namespace {

class PngReader {
 public:
  explicit PngReader(Bytes file)
      : file_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, on_read);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Tensor read(Findings& findings) {
    guarded([&] {
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      // Text and colour profiles change no stored pixel, and may inflate to any size.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT, chunk_name("eXIf"), 1);
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_ALWAYS, chunk_name("acTL"), 1);
      png_read_info(png_, info_);
    });
    const size_t height = png_get_image_height(png_, info_);
    const size_t width = png_get_image_width(png_, info_);
    const DType dtype = png_get_bit_depth(png_, info_) == 16 ? DType::kUint16 : DType::kUint8;
    // The limit is checked before libpng makes room for a row.
    pixels_type(dtype, height, width, 1);
    int passes = 1;
    guarded([&] {
      const int color = png_get_color_type(png_, info_);
      if (color == PNG_COLOR_TYPE_PALETTE) png_set_palette_to_rgb(png_);
      if (color == PNG_COLOR_TYPE_GRAY && png_get_bit_depth(png_, info_) < 8)
        png_set_expand_gray_1_2_4_to_8(png_);
      png_set_swap(png_);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    const TensorType type = pixels_type(dtype, height, width, png_get_channels(png_, info_));
    Buffer pixels;
    auto* const first = reinterpret_cast<png_bytep>(pixels.reserve(type.storage_size()));
    guarded([&] {
      for (int pass = 0; pass < passes; ++pass) {
        for (size_t y = 0; y < height; ++y)
          png_read_row(png_, first + y * (type.storage_size() / height), nullptr);
      }
      png_read_end(png_, info_);
    });
    report_chunks(findings);
    return {type, std::move(pixels).share(type.storage_size())};
  }

  // Valid only after read().
  size_t end() const { return position_; }
  bool has_later_frames() const {
    png_unknown_chunkp animation = nullptr;
    return (png_get_unknown_chunks(png_, info_, &animation) > 0 &&
            file_.find("fdAT") != Bytes::npos) ||
           file_.substr(position_).starts_with("\x89PNG");
  }

 private:
  static png_const_bytep chunk_name(const char* name) {
    return reinterpret_cast<png_const_bytep>(name);
  }

  // libpng leaves `step` by longjmp, so `step` must own nothing.
  template <class Step>
  void guarded(const Step& step) {
    if (setjmp(png_jmpbuf(png_)) != 0) refuse_picture("PNG", is_cut_, position_, cause_);
    step();
  }

  static void on_error(png_structp png, png_const_charp cause) {
    static_cast<PngReader*>(png_get_error_ptr(png))->cause_ = cause;
    png_longjmp(png, 1);
  }

  static void on_read(png_structp png, png_bytep out, size_t size) {
    PngReader& reader = *static_cast<PngReader*>(png_get_io_ptr(png));
    const size_t copied = reader.file_.copy(reinterpret_cast<char*>(out), size, reader.position_);
    reader.position_ += copied;
    reader.is_cut_ = copied < size;
    // libpng would allocate whatever length a chunk claims.
    if (!reader.is_cut_ && (png_get_io_state(png) & PNG_IO_CHUNK_HDR) != 0 &&
        png_get_uint_32(out) > reader.file_.size() - reader.position_) {
      reader.position_ = reader.file_.size();
      reader.is_cut_ = true;
    }
    if (reader.is_cut_) png_error(png, "cut");
  }

  void report_chunks(Findings& findings) const {
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(png_, info_, &size, &exif) != 0)
      warn_of_orientation({reinterpret_cast<const char*>(exif), size}, findings);
  }

  Bytes file_;
  size_t position_ = 0;
  bool is_cut_ = false;
  std::string cause_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

Document read_png(const ReadContext& context) {
  PngReader reader(context.input.bytes());
  Document document = {{reader.read(context.findings)}};
  note_rest_of_picture(reader.has_later_frames(), context.input.content.slice(reader.end()),
                       document, context.findings);
  return document;
}

}  // namespace tenvert
