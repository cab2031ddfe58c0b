// Changes of each pixel by itself, with the rounding of Pillow's `convert`.
#pragma once

#include "ops/edit/pixels.h"

namespace tenvert {

// --channels. Alpha is dropped, and gray has no axis of channels.
struct Channels {
  // Throws UsageError.
  static Channels parse(std::string_view text);
  Tensor apply(const Tensor& tensor, const Place& place) const;

  bool is_gray;
};

// For pixels whose last channel is alpha: the other channels times alpha, and back.
Tensor premultiplied(const Pixels& pixels);
Tensor unpremultiplied(const Pixels& pixels);

}  // namespace tenvert
