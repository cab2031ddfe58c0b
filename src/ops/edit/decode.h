#pragma once

#include "findings/place.h"
#include "tensor/tensor.h"

namespace tenvert {

// --decode: each element of bytes, or of base64 text, becomes a last axis of little-endian values.
struct Decode {
  // Throws UsageError.
  static Decode parse(std::string_view text);
  // Bytes that read as base64 too are refused, unless the user has cast them to bytes.
  Tensor apply(const Tensor& tensor, bool is_cast_to_bytes, const Place& place) const;

  DType dtype;
};

}  // namespace tenvert
