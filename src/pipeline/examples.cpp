#include "pipeline/examples.h"

#include "formats/table.h"
#include "ops/adapt.h"
#include "ops/edit/edits.h"
#include "tensor/text_builder.h"

namespace tenvert {

Node parse_examples(const Tensor& serialized, const Place& place) {
  std::vector<Bytes> messages;
  serialized.for_each_text([&](Bytes message) { messages.push_back(message); });
  try {
    return example_schema()
        .message_rows()
        ->read({messages, std::make_shared<Tensor>(serialized)})
        .root;
  } catch (DataError& data_error) {
    data_error.finding.place = {joined_path(place.path, data_error.finding.place.path),
                                place.offset};
    throw;
  }
}

Tensor serialize_examples(Document rows, Findings& findings) {
  const Schema& schema = example_schema();
  const Node columns =
      adapt(std::move(rows), schema.capabilities, {std::string(schema.name)}, findings).root;
  const RowEncoder encoder = schema.message_rows()->write(columns, findings);
  TextBuilder<Spool> examples;
  for (size_t row = 0; row < encoder.count; ++row) examples.add(encoder.encode(row));
  return std::move(examples).finish(TensorType::vector(DType::kBytes, encoder.count));
}

void take_feature_dtypes(Document& document, const Expectation& expected) {
  const Signature* const signature = expected.for_document(document);
  const TensorSpec* const input = signature != nullptr ? signature->examples_input() : nullptr;
  if (input == nullptr) return;
  const Signature features = {.inputs = input->features};
  const SpecIndex index(features, Role::kRequest);
  transform_tensors(document.root, document.name, [&](const Tensor& tensor, const Place& place) {
    const TensorSpec* const feature = index.find(place.path.text());
    const bool widens =
        feature != nullptr && feature->dtype == DType::kFloat32 && is_integer(tensor.dtype());
    return widens ? cast(tensor, DType::kFloat32, Rounding::kRefused, place) : tensor;
  });
}

}  // namespace tenvert
