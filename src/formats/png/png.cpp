#include "formats/png/png.h"

#include "formats/common/pixels.h"
#include "formats/png/reader.h"
#include "formats/png/writer.h"

namespace tenvert {

constexpr Schema kPng = {
    .name = "png",
    .description = "Pixels of uint8 or uint16; any other matrix, HWC or CHW is drawn",
    .capabilities = {Layout::kNamedTensor, kAllDTypes},
    .extensions = {".png"},
    .is_certain = probe_magic<has_png_magic>,
    .file = FileCodec{read_png, write_png},
};

}  // namespace tenvert
