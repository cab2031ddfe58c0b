#include "formats/jpeg/jpeg.h"

// The headers of libjpeg need this order.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <csetjmp>

#include "formats/common/pixels.h"
#include "formats/common/trailing.h"
#include "tensor/cmyk.h"

namespace tenvert {
namespace {

// Each scan of a progressive file passes over all the pixels, and real files have about ten.
constexpr int kMaxScans = 100;
constexpr Bytes kJpegMagic = "\xff\xd8\xff";

class JpegReader {
 public:
  explicit JpegReader(Bytes file) : file_(file) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = stop;
    errors_.emit_message = on_message;
    progress_.progress_monitor = [](j_common_ptr jpeg) {
      if (reader_of(jpeg).jpeg_.input_scan_number > kMaxScans) stop(jpeg);
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  // The height and the width.
  std::pair<size_t, size_t> read_header() {
    guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(file_.data()), file_.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&jpeg_, TRUE);
      jpeg_calc_output_dimensions(&jpeg_);
    });
    return {jpeg_.output_height, jpeg_.output_width};
  }

  // Valid only after read().
  size_t end() const { return file_.size() - jpeg_.src->bytes_in_buffer; }

  // Call only after read_header().
  Tensor read(Findings& findings) {
    const TensorType type = pixels_type(DType::kUint8, jpeg_.output_height, jpeg_.output_width,
                                        static_cast<size_t>(jpeg_.output_components));
    report_markers(findings);
    Buffer pixels;
    const size_t size = type.storage_size();
    auto* const first = reinterpret_cast<JSAMPROW>(pixels.reserve(size));
    guarded([&] {
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = first + jpeg_.output_scanline * (size / jpeg_.output_height);
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
      jpeg_finish_decompress(&jpeg_);
    });
    if (jpeg_.out_color_space != JCS_CMYK) return {type, std::move(pixels).share(size)};
    // Files store 255 for no ink.
    std::transform(first, first + size, first, std::bit_not<JSAMPLE>());
    findings.warn(Rule::kReinterpreted, {}, "the four channels are CMYK, not RGBA",
                  Hint("if the model takes RGB, convert it with {}", Option{Flag::kChannels, "3"}));
    return marked_as_cmyk({type, std::move(pixels).share(size)});
  }

 private:
  static JpegReader& reader_of(j_common_ptr jpeg) {
    return *static_cast<JpegReader*>(jpeg->client_data);
  }
  [[noreturn]] static void stop(j_common_ptr jpeg) { std::longjmp(reader_of(jpeg).return_, 1); }

  // After most warnings, libjpeg would make up the pixels that it lacks.
  static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool is_harmless = code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                             (code == JWRN_EXTRANEOUS_DATA && reader_of(jpeg).is_padding());
    if (level < 0 && !is_harmless) stop(jpeg);
  }

  // Damage too leaves bytes over after a scan, but not one byte repeated up to the end marker.
  bool is_padding() const {
    if (jpeg_.input_scan_number == 0) return true;
    const auto count = static_cast<size_t>(errors_.msg_parm.i[0]);
    const size_t marker = file_.find("\xff\xd9", end() - std::min<size_t>(end(), 2));
    if (errors_.msg_parm.i[1] != JPEG_EOI || marker == Bytes::npos || marker < count) return false;
    const Bytes extra = file_.substr(marker - count, count);
    return extra.find_first_not_of(extra[0]) == Bytes::npos;
  }

  // libjpeg leaves `step` by longjmp, so `step` must own nothing.
  template <class Step>
  void guarded(const Step& step) {
    if (setjmp(return_) != 0) refuse_file();
    step();
  }

  [[noreturn]] void refuse_file() {
    if (jpeg_.input_scan_number > kMaxScans) {
      refuse(Rule::kLimit, {}, "the JPEG has more than " + std::to_string(kMaxScans) + " scans",
             "save it anew");
    }
    std::array<char, JMSG_LENGTH_MAX> cause{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), cause.data());
    const bool is_cut = errors_.msg_code == JWRN_JPEG_EOF;
    const size_t unread = is_cut || jpeg_.src == nullptr ? 0 : jpeg_.src->bytes_in_buffer;
    refuse_picture("JPEG", is_cut, file_.size() - unread, cause.data());
  }

  void report_markers(Findings& findings) const {
    constexpr Bytes kExif("Exif\0\0", 6);
    for (jpeg_saved_marker_ptr at = jpeg_.marker_list; at != nullptr; at = at->next) {
      const Bytes marker(reinterpret_cast<const char*>(at->data), at->data_length);
      if (marker.starts_with(kExif))
        return warn_of_orientation(marker.substr(kExif.size()), findings);
    }
  }

  Bytes file_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf return_{};
};

// With a fourth byte from 1 to 127, which is no picture's marker, the bytes are a varint.
bool has_jpeg_magic(Bytes bytes) {
  return bytes.starts_with(kJpegMagic) && (bytes.size() == 3 || static_cast<int8_t>(bytes[3]) <= 0);
}

// A camera's previews and gain maps are smaller than its picture, and are no frames.
bool has_frame(Bytes rest, std::pair<size_t, size_t> size) {
  constexpr int kMostTried = 16;
  bool found = false;
  for (int i = 0; i < kMostTried && !found; ++i, rest.remove_prefix(1)) {
    const size_t start = rest.find(kJpegMagic);
    if (start == Bytes::npos) break;
    rest.remove_prefix(start);
    Findings().attempt([&] { found = JpegReader(rest).read_header() == size; });
  }
  return found;
}

Document read_jpeg(const ReadContext& context) {
  JpegReader reader(context.input.bytes());
  const auto size = reader.read_header();
  Document document = {{reader.read(context.findings)}};
  const SharedBytes rest = context.input.content.slice(reader.end());
  note_rest_of_picture(has_frame(rest.view, size), rest, document, context.findings);
  return document;
}

}  // namespace

constexpr Schema kJpeg = {
    .name = "jpeg",
    .description = "The pixels of a picture; read only",
    .capabilities = {Layout::kTensor, kAllDTypes},
    .extensions = {".jpg", ".jpeg"},
    .is_certain = probe_magic<has_jpeg_magic>,
    .file = FileCodec{read_jpeg},
};

}  // namespace tenvert
