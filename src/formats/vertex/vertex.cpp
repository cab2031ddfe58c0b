#include "formats/vertex/vertex.h"

#include <google/cloud/aiplatform/v1/prediction_service.pb.h>

#include <array>

#include "formats/vertex/parameters.h"
#include "formats/vertex/probe.h"
#include "formats/vertex/tensor.h"

namespace tenvert {
namespace {

using vertex::read_node;
using vertex::write_node;
using vertex::v1::DirectPredictRequest;
using vertex::v1::DirectPredictResponse;

constexpr std::array kClientKeys = {ClientKey{"ETag", "Google's C# classes"},
                                    ClientKey{"etag", "Google's C# classes"}};

template <class Concrete>
constexpr MessageType tensor_message() {
  return {
      .prototype = prototype_of<Concrete>, .use_of = vertex::use_of, .client_keys = kClientKeys};
}

Document read_tensor(Decoded& decoded, const ReadContext& context) {
  Document document;
  document.root =
      read_node(decoded, static_cast<vertex::v1::Tensor&>(*decoded.message), "", context, document);
  if (document.root.is<Empty>() && decoded.message->ByteSizeLong() == 0 &&
      !context.findings.has_errors()) {
    refuse(Rule::kEmptyInput, {"", document.root.offset}, "the tensor is empty: no field is set");
  }
  return document;
}

Draft write_tensor(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<vertex::v1::Tensor>());
  write_node(draft, draft.as<vertex::v1::Tensor>(), document.root, context);
  return draft;
}

auto& tensors_of(DirectPredictRequest& request) { return *request.mutable_inputs(); }
auto& tensors_of(DirectPredictResponse& response) { return *response.mutable_outputs(); }

template <class Call>
Document read_call(Decoded& decoded, const ReadContext& context) {
  auto& call = static_cast<Call&>(*decoded.message);
  Document document;
  document.name = std::is_same_v<Call, DirectPredictRequest> ? "inputs" : "outputs";
  Arguments list;
  for (vertex::v1::Tensor& tensor : tensors_of(call)) {
    const Path path = item_path(document.name, list.items.size());
    list.items.push_back(read_node(decoded, tensor, path, context, document));
  }
  document.root = {std::move(list), MessageView(decoded, call, "", context).place().offset};
  if (call.has_parameters()) {
    Node parameters =
        read_node(decoded, *call.mutable_parameters(), "parameters", context, document);
    document.fields.push_back({FieldKind::kParameters, "parameters", std::move(parameters)});
  }
  return document;
}

template <class Call>
Draft write_call(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<Call>());
  Call& call = draft.as<Call>();
  for (const Node& item : std::get<Arguments>(document.root.value).items) {
    write_node(draft, *tensors_of(call).Add(), item, context);
  }
  if (const Node* const parameters = document.parameters()) {
    write_node(draft, *call.mutable_parameters(),
               vertex::parameters_as_tensors(*parameters, context.findings), context);
  }
  return draft;
}

template <class Call>
constexpr MessageCodec call_codec(int usual_field) {
  return {tensor_message<Call>(), read_call<Call>, write_call<Call>, usual_field};
}

constexpr DTypeSet kVertexDTypes = kBasicDTypes | kTextDTypes;
constexpr std::array kVertexRequestSlots = {FieldSlot{"endpoint", FieldKind::kEndpoint}};

}  // namespace

constexpr Schema kVertex = {
    .name = "vertex",
    .description = "Vertex AI Tensor",
    .capabilities = {Layout::kTree, kVertexDTypes},
    .fits_json = vertex::probe_tensor,
    .message = MessageCodec{tensor_message<vertex::v1::Tensor>(), read_tensor, write_tensor},
};

constexpr Schema kVertexRequest = {
    .name = "vertex-request",
    .description = "Vertex AI DirectPredictRequest, and its streaming twins",
    .role = Role::kRequest,
    .capabilities = {Layout::kArguments,
                     kVertexDTypes,
                     {FieldKind::kEndpoint, FieldKind::kParameters}},
    .slots = kVertexRequestSlots,
    .fits_json = [](const JsonValue& body) { return vertex::probe_call(body, Role::kRequest); },
    .message = call_codec<DirectPredictRequest>(DirectPredictRequest::kInputsFieldNumber),
};

constexpr Schema kVertexResponse = {
    .name = "vertex-response",
    .description = "Vertex AI DirectPredictResponse, and its streaming twins",
    .role = Role::kResponse,
    .capabilities = {Layout::kArguments, kVertexDTypes, {FieldKind::kParameters}},
    .fits_json = [](const JsonValue& body) { return vertex::probe_call(body, Role::kResponse); },
    .message = call_codec<DirectPredictResponse>(DirectPredictResponse::kOutputsFieldNumber),
};

}  // namespace tenvert
