#pragma once

#include <optional>
#include <span>

#include "encoding/json/writer.h"

namespace tenvert {

enum class TextStyle {
  kString,
  kBase64Object,  // {"b64": "..."}
};

// Writes parts of a tensor of any dtype but complex as nested JSON arrays.
class ArrayWriter {
 public:
  ArrayWriter(const Tensor& tensor, NumberStyle numbers, TextStyle text);

  // The elements from `first` on, as an array of `shape`; one bare value if that is empty.
  void write(JsonWriter& json, size_t first, std::span<const int64_t> shape) const;
  void write_nested(JsonWriter& json) const { write(json, 0, tensor_.shape()); }
  void write_flat(JsonWriter& json) const;

 private:
  void write_text(JsonWriter& json, size_t position) const;

  Tensor tensor_;
  std::optional<NumberWriter> numbers_;
  TextStyle text_;
};

// A tensor's storage as one base64 string.
void write_base64(JsonWriter& json, const Tensor& tensor);

}  // namespace tenvert
