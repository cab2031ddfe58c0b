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

// The names of the attributes of a module or a tensor that are tensors, and in no state_dict.
std::vector<Bytes> tensor_attributes(const pickle::Value& owner);

}  // namespace tenvert::torch
