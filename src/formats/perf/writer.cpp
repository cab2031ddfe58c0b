#include "formats/perf/writer.h"

#include "base/text.h"
#include "encoding/json/array_writer.h"
#include "formats/common/body.h"
#include "formats/common/stored.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// perf_analyzer takes these dtypes as bytes only.
bool needs_base64(DType dtype) { return is_small_float(dtype) || dtype == DType::kBytes; }

void write_step_value(JsonWriter& json, const Tensor& tensor, const ArrayWriter& writer,
                      size_t step) {
  const int64_t width = static_cast<int64_t>(tensor.count()) / tensor.shape()[0];
  const Shape flat = {width};
  const auto first = static_cast<int64_t>(step) * width;
  json.object([&] {
    if (needs_base64(tensor.dtype())) {
      const Tensor row = strided_view(tensor, flat, {first, {1}});
      json.key("b64").string(base64_encode(emit_to_string([&](const Sink& sink) {
        is_text(row.dtype()) ? write_length_prefixed(row, sink) : row.write_to(sink);
      })));
    } else {
      writer.write(json.key("content"), static_cast<size_t>(first), flat);
    }
    // Triton has no scalars, so a row of one value has shape [1].
    json.key("shape").shape(tensor.ndim() == 1 ? flat : std::span(tensor.shape()).subspan(1));
  });
}

}  // namespace

JsonBody write_steps(const Document& document, const WriteContext& /*context*/) {
  const size_t steps = common_row_count(document.root);
  const std::vector<Leaf> inputs = leaves(document.root);
  for (const auto& [place, tensor] : inputs) {
    if (tensor.dtype() == DType::kBytes) check_length_prefixed(tensor, place);
    if (tensor.count() > 0) continue;
    refuse(Rule::kLossy, place,
           "a step needs values, and this has shape " + format_shape(tensor.shape()),
           Hint("leave it out with {}", Flag::kSelect));
  }
  return [=](JsonWriter& json) {
    std::vector<ArrayWriter> writers;
    for (const Leaf& input : inputs) {
      writers.emplace_back(input.tensor, NumberStyle{.space_after_comma = json.spaced()},
                           TextStyle::kString);
    }
    json.object([&] {
      json.key("data").array([&] {
        for (size_t step = 0; step < steps; ++step) {
          json.object([&] {
            for (size_t i = 0; i < inputs.size(); ++i)
              write_step_value(json.key(inputs[i].place.path.text()), inputs[i].tensor, writers[i],
                               step);
          });
        }
      });
      write_other_members(json, document);
    });
  };
}

}  // namespace tenvert
