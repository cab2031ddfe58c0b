#pragma once

#include "report/style.h"
#include "tensor/picture.h"

namespace tenvert {

// Two pixels to a character in colour, or shades of ASCII without; then a line with the range.
std::string render_image(const Picture& picture, const Style& style);

}  // namespace tenvert
