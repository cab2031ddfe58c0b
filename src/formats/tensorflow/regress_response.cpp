#include <tensorflow_serving/apis/regression.pb.h>

#include "encoding/json/node_writer.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "formats/tensorflow/results.h"
#include "formats/tensorflow/tensorflow.h"

namespace tenvert {
namespace {

using RegressResponse = tensorflow::serving::RegressionResponse;

Document read_regressions(Decoded& decoded, const ReadContext& /*context*/) {
  std::vector<float> values;
  for (const auto& row :
       static_cast<const RegressResponse&>(*decoded.message).result().regressions()) {
    values.push_back(row.value());
  }
  return {values.empty() ? Node{Empty{}} : Node{tf::float_vector(values)}};
}

const Tensor& regress_output(const Document& document) {
  const auto& tensor = std::get<Tensor>(document.root.value);
  if (tensor.ndim() != 1 || tensor.count() == 0) {
    refuse(Rule::kLossy, {},
           "a Regress response holds one value a row, and this is " + tensor.type().describe(),
           Hint("flatten it with {}", Option{Flag::kReshape, "-1"}));
  }
  return tensor;
}

Draft draft_regressions(const Document& document, const WriteContext& /*context*/) {
  Draft draft(std::make_shared<RegressResponse>());
  find_element<float>(regress_output(document), [&](float value) {
    draft.as<RegressResponse>().mutable_result()->add_regressions()->set_value(value);
    return false;
  });
  return draft;
}

Document read_regressions_body(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  Document document = tf::read_routing_of_results(tree, body, context);
  document.root =
      node_reader(tree, kServerDialect, document, context).read(required_rows(body, "results"));
  return document;
}

JsonBody write_regressions_body(const Document& document, const WriteContext& /*context*/) {
  return tf::results_body(document, [values = Node{regress_output(document)}](JsonWriter& json) {
    write_nested(json, values);
  });
}

bool probe_regressions(const JsonValue& body) {
  return tf::probe_results(body, "regressions", [](const JsonValue& results) {
    return results.is_run() && results.run().shape.size() == 1 && results.run().has_fractions &&
           !results.run().has_quotes && results.run().literals == 0;
  });
}

}  // namespace

constexpr Schema kTfRegressResponse = {
    .name = "tf-regress-response",
    .description = "TF Serving's Regress response: a value a row; as JSON, the results body",
    .role = Role::kResponse,
    .capabilities = {Layout::kTensor, {DType::kFloat32}, tf::kSpecFieldKinds},
    .slots = tf::kSpecSlots,
    .states_no_dtypes = true,
    .rounds_fractions = true,
    .fits_json = probe_regressions,
    .message = MessageCodec{.type = {prototype_of<RegressResponse>},
                            .read = read_regressions,
                            .write = draft_regressions,
                            .usual_field = RegressResponse::kResultFieldNumber,
                            .precedence = Precedence::kYields,
                            .states_types = false},
    .json = JsonCodec{.read = read_regressions_body,
                      .write = write_regressions_body,
                      .is_protojson = tf::is_result_protojson,
                      .capabilities =
                          Capabilities{Layout::kTensor, {DType::kFloat32}, tf::kResultBodyFields}},
};

}  // namespace tenvert
