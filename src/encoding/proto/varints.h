// The packed varints of a repeated field, a chunk at a time and on all cores.
#pragma once

#include <optional>

#include "tensor/tensor.h"

namespace tenvert {

// Each takes any integer dtype. A negative value is ten bytes, as in protobuf's int32 and int64.
size_t varints_size(const Tensor& integers);
void write_varints(const Tensor& integers, const Sink& sink);

// Counts the varints of `run`, which ends with a whole one, and decodes them when they are read.
// The dtype is the field's `carrier`, or a narrower one that all the values are known to fit, so
// that a check of their range need not read them. Empty if one is over ten bytes long.
std::optional<Tensor> read_varints(const SharedBytes& run, DType carrier);

}  // namespace tenvert
