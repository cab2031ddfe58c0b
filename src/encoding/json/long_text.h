#pragma once

#include <optional>

#include "encoding/json/block.h"
#include "tensor/tensor.h"

namespace tenvert {

// In ProtoJSON, the field says whether its strings are base64. Elsewhere {"b64": ...} does.
enum class Base64 { kMarked, kNever, kAlways };

// Reads a long array of strings, flat or evenly nested, a batch at a time and in bounded memory.
// Its dtype is bytes if any was base64. Empty for any other value, and for one with a
// fault: reading it in the usual way finds that.
std::optional<Tensor> read_long_text(JsonTree& tree, const JsonValue& value,
                                     Base64 base64 = Base64::kMarked);

inline CellKinds kinds_of_text(const Tensor& text) {
  return {text.dtype() == DType::kBytes ? CellKind::kBase64 : CellKind::kString};
}

}  // namespace tenvert
