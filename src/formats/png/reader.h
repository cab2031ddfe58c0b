#pragma once

#include "formats/schema.h"

namespace tenvert {

inline bool has_png_magic(Bytes bytes) { return bytes.starts_with("\x89PNG"); }
Document read_png(const ReadContext& context);

}  // namespace tenvert
