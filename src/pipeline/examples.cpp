#include "pipeline/examples.h"

#include "formats/table.h"
#include "ops/adapt.h"
#include "tensor/text_builder.h"

namespace tenvert {

const Schema& example_schema() { return *find_schema("tf-example"); }

Node parse_examples(const Tensor& serialized, const Place& place) {
  std::vector<Bytes> messages;
  serialized.for_each_text([&](Bytes message) { messages.push_back(message); });
  try {
    return example_schema().message_rows()->read({messages, std::make_shared<Tensor>(serialized)}).root;
  } catch (Refusal& refusal) {
    refusal.finding.place = {joined_path(place.path, refusal.finding.place.path), place.offset};
    throw;
  }
}

Tensor serialize_examples(Document rows, Findings& findings) {
  const Schema& schema = example_schema();
  const Node columns = adapt(std::move(rows), schema.capacity, {std::string(schema.name)}, findings).root;
  const RowEncoder encoder = schema.message_rows()->write(columns, findings);
  TextBuilder<Spool> examples;
  for (size_t row = 0; row < encoder.count; ++row) examples.add(encoder.encode(row));
  return std::move(examples).finish(TensorType::vector(DType::kBytes, encoder.count));
}

}  // namespace tenvert
