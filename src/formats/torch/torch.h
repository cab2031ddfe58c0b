// What torch.save writes: a pickle whose tensors are views of storages that lie outside it. Since
// PyTorch 1.6 these are the members of a zip archive; before, they followed the pickle.
#pragma once

#include "formats/schema.h"

namespace tenvert {

extern const Schema kTorch;

namespace torch {
// A whole file, or a piece of a distributed checkpoint.
Document read_saved(const ReadContext& context);
}  // namespace torch

}  // namespace tenvert
