#pragma once

#include "encoding/json/tree.h"
#include "servers/checker.h"
#include "tensor/tensor.h"

namespace tenvert {

// The tensor that the model gets from these scalars, objects and runs without quotes, which must
// be as many as the type has elements. Empty if the server refuses one.
std::optional<Tensor> read_as_server(const ServerChecker& checker, const JsonTree& tree,
                                     std::span<const JsonValue> cells, const TensorType& type,
                                     const Path& path);

// Checks what the server's parser makes of each unquoted number in the JSON value at `begin`, and
// returns its end. `non_finite` is the topic of NaN there.
size_t check_bare_numbers(const ServerChecker& checker, Bytes text, size_t begin, Topic non_finite);

}  // namespace tenvert
