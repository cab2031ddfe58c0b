#pragma once

#include "formats/schema.h"

namespace tenvert {

// Writes uint8 and uint16 of shape [H, W] or [H, W, 2 to 4] exactly. Draws any other tensor, and
// warns that the file does not hold its values.
Emitter write_png(const Document& document, const WriteContext& context);

}  // namespace tenvert
