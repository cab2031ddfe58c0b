// Help for a picture that does not fit a model's input.
#pragma once

#include <span>

#include "base/hint.h"
#include "document/signature.h"

namespace tenvert {

// Empty unless a resize or other channels would make the shape fit. `limit` is "GLOB=" if the edits
// must spare other tensors.
Hint picture_help(DType dtype, const Shape& shape, std::span<const Dimension> wanted,
                  const std::string& limit);

// Whether the tensor starts with a JPEG or a PNG file, as bytes or as base64.
bool is_picture_file(const Tensor& tensor);
// The hint for a picture's file that is given to an input of numbers.
Hint picture_file_help(const TensorSpec& spec, const std::string& limit);

}  // namespace tenvert
