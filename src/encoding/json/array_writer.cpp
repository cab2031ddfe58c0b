#include "encoding/json/array_writer.h"

#include <functional>
#include <numeric>

#include "base/text.h"

namespace tenvert {

ArrayWriter::ArrayWriter(const Tensor& tensor, NumberStyle numbers, TextStyle text)
    : tensor_(tensor), text_(text) {
  if (!is_text(tensor.dtype()) && tensor.count() > 0) numbers_.emplace(tensor, numbers);
}

void ArrayWriter::write(JsonWriter& json, size_t first, std::span<const int64_t> shape) const {
  if (numbers_) {
    json.stream([&](const Sink& sink) { numbers_->write(first, shape, json.scratch(), sink); });
  } else if (shape.empty()) {
    write_text(json, first);
  } else {
    const auto inner = shape.subspan(1);
    const size_t step = std::accumulate(inner.begin(), inner.end(), size_t{1}, std::multiplies());
    json.array([&] {
      for (size_t i = 0; std::cmp_less(i, shape[0]); ++i) write(json, first + i * step, inner);
    });
  }
}

void ArrayWriter::write_flat(JsonWriter& json) const {
  const auto count = static_cast<int64_t>(tensor_.count());
  write(json, 0, {&count, 1});
}

void ArrayWriter::write_text(JsonWriter& json, size_t position) const {
  const auto text = tensor_.read_as<std::string_view>(position, 1, json.scratch().input)[0];
  switch (text_) {
    case TextStyle::kString:
      return json.string(text);
    case TextStyle::kBase64Object:
      return json.object([&] { json.key("b64").string(base64_encode(text)); });
  }
}

void write_base64(JsonWriter& json, const Tensor& tensor) {
  const Tensor bytes =
      tensor.viewed_as(TensorType::vector(DType::kUint8, tensor.type().storage_size()));
  // A multiple of three, so that only the last piece is padded.
  const Chunks chunks = {bytes.count(), size_t{3} << 16};
  json.stream([&](const Sink& sink) {
    sink("\"");
    parallel_ordered(chunks.count(), [&](size_t chunk, Scratch& scratch) -> OrderedStep {
      const Bytes piece = bytes.read(chunks.first(chunk), chunks.length(chunk), scratch.input);
      return [&sink, text = base64_encode(piece)] { sink(text); };
    });
    sink("\"");
  });
}

}  // namespace tenvert
