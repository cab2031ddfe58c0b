#pragma once

#include <optional>

#include "encoding/json/block.h"
#include "tensor/tensor.h"

namespace tenvert {

// In ProtoJSON, the field says whether its strings are base64. Elsewhere {"b64": ...} does.
// kMarkedStandard takes no URL-safe base64.
enum class Base64 { kMarked, kMarkedStandard, kNever, kAlways };

// The kind of base64 to read quickly. What the server would object to is left to the usual reader.
inline Base64 marked_base64(const Verdicts& verdicts) {
  const Answer answer = verdicts.answer(Topic::kBase64Object);
  if (answer == Answer::kChanges || answer == Answer::kRefuses) return Base64::kNever;
  return verdicts.refuses(Topic::kUrlSafeBase64) ? Base64::kMarkedStandard : Base64::kMarked;
}

// Reads a long array of strings, flat or evenly nested, a batch at a time and in bounded memory.
// The dtype is bytes if any string was base64. Returns nothing for any other value, and for an
// array with a fault, which the usual reader then reports.
std::optional<Tensor> read_long_text(JsonTree& tree, const JsonValue& value,
                                     Base64 base64 = Base64::kMarked);

inline CellKinds kinds_of_text(const Tensor& text) {
  return {text.dtype() == DType::kBytes ? CellKind::kBase64 : CellKind::kString};
}

}  // namespace tenvert
