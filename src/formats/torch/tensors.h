#pragma once

#include <optional>

#include "encoding/pickle/pickle.h"
#include "formats/options.h"
#include "formats/torch/storage.h"

namespace tenvert::torch {

struct TensorSource {
  const pickle::Pickle& pickle;
  Storages& storages;
  const ReadOptions& options;
};

// The tensor that one of PyTorch's rebuilding functions would return, or a bare storage. Empty for
// any other value. Refuses a tensor that is damaged or not dense.
std::optional<Tensor> rebuild(const pickle::Value& value, const TensorSource& source);

// The dict of what was set on a tensor, if it has one. Null for a value that is no tensor.
const pickle::Value* tensor_attributes(const pickle::Value& value);

}  // namespace tenvert::torch
