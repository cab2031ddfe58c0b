// What the readers of pictures share.
#pragma once

#include "formats/schema.h"

namespace tenvert {

// [H, W] for one channel, and [H, W, C] for more. Refuses with `limit`.
TensorType pixels_type(DType dtype, size_t height, size_t width, size_t channels);

// `exif` is a TIFF header with its directories.
void warn_of_orientation(Bytes exif, Findings& findings);

// Refuses a picture with the decoder's own message, and says how far the decoder had read.
[[noreturn]] void refuse_picture(std::string_view format, bool is_cut, size_t position,
                                 std::string_view cause);

}  // namespace tenvert
