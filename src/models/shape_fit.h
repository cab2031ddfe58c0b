#pragma once

#include <span>
#include <string>

#include "document/signature.h"

namespace tenvert {

// A size of kAnySize in `shape` varies from row to row, and fits any dimension.
bool shape_fits(std::span<const int64_t> shape, std::span<const Dimension> wanted);

// The edit of `convert` that would make the shape fit; empty if no simple one does. `limit` is
// "GLOB=" if the edit must spare other tensors.
Hint shape_help(DType dtype, const Shape& shape, std::span<const Dimension> wanted,
                const std::string& limit);

}  // namespace tenvert
