// Four channels are RGBA, unless a reader marks them as CMYK. A view or a cast drops the mark.
#pragma once

#include "tensor/tensor.h"

namespace tenvert {

struct CmykPixels {
  Tensor pixels;

  void operator()(size_t first, size_t count, char* out) const {
    pixels.copy_to(first, count, out);
  }
};

inline Tensor marked_as_cmyk(const Tensor& pixels) { return {pixels.type(), CmykPixels{pixels}}; }
inline bool is_cmyk(const Tensor& tensor) { return tensor.producer<CmykPixels>() != nullptr; }

}  // namespace tenvert
