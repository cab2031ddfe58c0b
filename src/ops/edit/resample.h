// Resampling along one axis, with the weights and the rounding of Pillow.
#pragma once

#include <array>

#include "ops/edit/pixels.h"

namespace tenvert {

enum class Filter { kBilinear, kBicubic, kNearest };
inline constexpr std::array<std::string_view, 3> kFilterNames = {"bilinear", "bicubic", "nearest"};

// These functions compute their result at once, into a spool, and refuse a result past the limits.
Pixels with_width(const Pixels& pixels, size_t width, Filter filter, const Place& place);
Pixels with_height(const Pixels& pixels, size_t height, Filter filter, const Place& place);

}  // namespace tenvert
