#include "formats/tensorflow/results.h"

#include "formats/common/keys.h"

namespace tenvert::tf {

Tensor float_vector(const std::vector<float>& values) {
  return {TensorType::vector(DType::kFloat32, values.size()),
          SharedBytes::own(
              {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)})};
}

Document read_routing_of_results(JsonTree& tree, const JsonValue& body,
                                 const ReadContext& context) {
  Document document = {.role = Role::kResponse};
  read_model_spec(body, document, context);
  keep_other_members(tree, body,
                     std::to_array<std::string_view>({"results", "model_spec", "signature_name"}),
                     document, context.findings);
  return document;
}

JsonBody results_body(const Document& document, std::function<void(JsonWriter&)> results) {
  return [document, results = std::move(results)](JsonWriter& json) {
    json.object([&] {
      write_model_spec(json, document);
      results(json.key("results"));
      write_other_members(json, document);
    });
  };
}

bool is_result_protojson(const JsonValue& body) { return body.find("results") == nullptr; }

// Other programs have a key `results` too, so nothing else may stand beside it.
bool probe_results(const JsonValue& body, std::string_view list,
                   bool (*fits)(const JsonValue& results)) {
  const JsonValue* const result = body.find("result");
  if (result != nullptr && has_any_key(*result, {list}) && result->members().size() == 1)
    return true;
  const JsonValue* const results = body.find("results");
  const size_t routing = (has_any_key(body, {"model_spec"}) ? 1U : 0U) +
                         (has_any_key(body, {"signature_name"}) ? 1U : 0U);
  return results != nullptr && body.members().size() == 1 + routing && fits(*results);
}

}  // namespace tenvert::tf
