// One tensor of a subgraph, from its table.
#pragma once

#include <string>

#include "document/quantization.h"
#include "formats/options.h"
#include "formats/tflite/flat_table.h"

namespace tenvert::tflite {

// Empty for a resource, a variant, and a type that is newer than ours.
std::optional<DType> dtype_of(const FlatTable& tensor);
// The name of the type of a tensor that has no dtype.
std::string kind_name(const FlatTable& tensor);
// The tensor's own name, or else a name made of its index.
std::string tensor_name(const FlatTable& tensor, size_t index);

// Null if the tensor has no scales.
std::shared_ptr<const Quantization> quantization_of(const FlatTable& tensor, const Place& place,
                                                    const SharedBytes& file);
// A fault makes the tensor Unreadable, and does not block the other tensors.
Node read_constant(const FlatTable& tensor, const SharedBytes& data, const Place& place,
                   const ReadContext& context);
// The dense tensor that `values` stand for.
Tensor densified(const FlatTable& sparsity, const SharedBytes& values, const TensorType& type,
                 const Place& place);

// Refuses an index outside `all`.
[[noreturn]] void refuse_index(std::string_view what, int64_t index, size_t count);
template <class T>
const T& item_at(const std::vector<T>& all, int64_t index, std::string_view what) {
  if (static_cast<size_t>(index) >= all.size()) refuse_index(what, index, all.size());
  return all[static_cast<size_t>(index)];
}

Document read_constants(const ReadContext& context);

}  // namespace tenvert::tflite
