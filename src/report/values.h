#pragma once

#include "base/sink.h"
#include "report/style.h"
#include "tensor/tensor.h"

namespace tenvert {

enum class Extent { kElided, kAll };

// The values as NumPy lays them out. A long tensor is elided to the edges of each dimension.
void write_values(const Tensor& tensor, Extent extent, const Style& style, const Sink& sink);

}  // namespace tenvert
