#pragma once

#include <optional>
#include <span>

#include "encoding/pickle/pickle.h"
#include "tensor/tensor.h"

namespace tenvert {

// The items of an array of Python objects as a vector, if they are all strings, all bytes, or all
// numbers that one dtype holds exactly. NumPy's scalars keep a dtype that they share.
std::optional<Tensor> uniform_objects(std::span<const pickle::Value* const> items,
                                      const pickle::Pickle& pickle);

}  // namespace tenvert
