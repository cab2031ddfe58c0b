#pragma once

#include <cstddef>

#include "base/bytes.h"
#include "tensor/dtype.h"

namespace tenvert {

struct CastCounts {
  size_t changed = 0;  // in any way
  size_t out_of_range = 0;
};

// Whether cast_elements reads this dtype. It writes every real one.
bool is_cast_source(DType dtype);

// Rounds each element once, and writes zero or infinity for one that is out of range.
// `elements` are aligned.
CastCounts cast_elements(Bytes elements, DType source, DType target, char* out);

}  // namespace tenvert
