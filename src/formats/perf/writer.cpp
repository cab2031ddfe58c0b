#include "formats/perf/writer.h"

#include "base/text.h"
#include "encoding/json/array_writer.h"
#include "formats/common/body.h"
#include "formats/common/stored.h"
#include "formats/perf/step_model.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// perf_analyzer takes these dtypes as bytes only.
bool needs_base64(DType dtype) { return is_small_float(dtype) || dtype == DType::kBytes; }

struct StepInput {
  std::string name;
  Tensor tensor;
  bool is_whole;
};

void write_step_value(JsonWriter& json, const StepInput& input, const ArrayWriter& writer,
                      size_t step) {
  const Tensor& tensor = input.tensor;
  const int64_t width =
      static_cast<int64_t>(tensor.count()) / (input.is_whole ? 1 : tensor.shape()[0]);
  const Shape flat = {width};
  const int64_t first = input.is_whole ? 0 : static_cast<int64_t>(step) * width;
  json.object([&] {
    if (needs_base64(tensor.dtype())) {
      const Tensor row = strided_view(tensor, flat, {first, {1}});
      json.key("b64").string(base64_encode(emit_to_string([&](const Sink& sink) {
        is_text(row.dtype()) ? write_length_prefixed(row, sink) : row.write_to(sink);
      })));
    } else {
      writer.write(json.key("content"), static_cast<size_t>(first), flat);
    }
    // Triton has no scalars, so one value has shape [1].
    const auto shape = std::span(tensor.shape()).subspan(input.is_whole ? 0 : 1);
    json.key("shape").shape(shape.empty() ? std::span(flat) : shape);
  });
}

}  // namespace

JsonBody write_steps(const Document& document, const WriteContext& context) {
  const StepModel model(context.expected, Role::kRequest);
  std::vector<StepInput> inputs;
  Struct batched;
  for (const auto& [place, tensor] : leaves(document.root)) {
    const std::string name = place.path.text();
    if (!inputs.emplace_back(StepInput{name, tensor, model.is_whole(name)}).is_whole)
      batched.push_back({name, {tensor, place.offset}});
  }
  const size_t steps =
      batched.empty() && !inputs.empty() ? 1 : common_row_count({std::move(batched)});
  for (const auto& [place, tensor] : leaves(document.root)) {
    if (tensor.dtype() == DType::kBytes) check_length_prefixed(tensor, place);
    if (tensor.count() > 0) continue;
    refuse(Rule::kLossy, place,
           "a step needs values, and this has shape " + format_shape(tensor.shape()),
           Hint("leave it out with {}", Flag::kSelect));
  }
  return [=](JsonWriter& json) {
    std::vector<ArrayWriter> writers;
    for (const StepInput& input : inputs) {
      writers.emplace_back(input.tensor, NumberStyle{.space_after_comma = json.spaced()},
                           TextStyle::kString);
    }
    for (size_t step = 0; step < steps; ++step) {
      json.object([&] {
        for (size_t i = 0; i < inputs.size(); ++i)
          write_step_value(json.key(inputs[i].name), inputs[i], writers[i], step);
      });
    }
  };
}

JsonBody write_input_data(const Document& document, const WriteContext& context) {
  return [document, steps = write_steps(document, context)](JsonWriter& json) {
    json.object([&] {
      json.key("data").array([&] { steps(json); });
      write_other_members(json, document);
    });
  };
}

}  // namespace tenvert
