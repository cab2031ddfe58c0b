#include <tensorflow_serving/apis/predict.pb.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "encoding/proto/maps.h"
#include "formats/common/body.h"
#include "formats/common/keys.h"
#include "formats/tensorflow/model_spec.h"
#include "formats/tensorflow/tensor.h"
#include "formats/tensorflow/tensorflow.h"

namespace tenvert {
namespace {

using TfRequest = tensorflow::serving::PredictRequest;
using TfResponse = tensorflow::serving::PredictResponse;

using tensorflow::TensorProto;

template <class Call>
constexpr int kTensorsField =
    std::is_same_v<Call, TfRequest> ? int{TfRequest::kInputsFieldNumber}
                                    : int{TfResponse::kOutputsFieldNumber};

template <class Call>
Document read_predict(Decoded& decoded, const ReadContext& context) {
  const auto& call = static_cast<const Call&>(*decoded.message);
  Document document;
  Struct members;
  for (const auto& [name, tensor] : map_entries<const TensorProto>(call, kTensorsField<Call>))
    members.push_back({name, tf::read_node(decoded, tensor, name, context, document)});
  document.root = {std::move(members), MessageView(decoded, call, "", context).place().offset};
  if constexpr (std::is_same_v<Call, TfRequest>) {
    if (call.has_client_id())
      document.add_dropped_field("client_id", is_utf8(call.client_id())
                                                  ? call.client_id()
                                                  : base64_encode(call.client_id()));
    if (call.has_request_options()) document.add_dropped_field("request_options");
    if (call.has_predict_streamed_options()) document.add_dropped_field("predict_streamed_options");
  }
  return document;
}

template <class Call>
Draft write_predict(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<Call>());
  for (const auto& [name, node] : std::get<Struct>(document.root.value)) {
    tf::write_tensor(draft, add_map_entry<TensorProto>(draft.as<Call>(), kTensorsField<Call>, name),
                     std::get<Tensor>(node.value), context.options);
  }
  return draft;
}

template <Role Side>
bool holds_tensor_protos(const JsonValue& body) {
  const JsonValue* const columns = body.find(tensors_key(Side));
  if (columns == nullptr)
    return body.find("modelSpec") != nullptr || body.find("model_spec") != nullptr;
  return std::ranges::any_of(columns->members(), [](const JsonMember& member) {
    return member.value.find("dtype") != nullptr || member.value.find("tensorShape") != nullptr ||
           member.value.find("tensor_shape") != nullptr;
  });
}

void read_routing(JsonTree& tree, const JsonValue& body, Document& document,
                  const ReadContext& context) {
  tf::read_model_spec(body, document, context);
  if (const JsonValue* const filter = body.find("output_filter")) {
    for (const JsonValue& name : read_array(tree, *filter, "output_filter")) {
      document.fields.push_back(
          {FieldKind::kRequestedOutput, "output_filter", read_string(name, "output_filter")});
    }
  }
}

void write_routing(JsonWriter& json, const Document& document) {
  tf::write_model_spec(json, document);
  if (!document.field(FieldKind::kRequestedOutput)) return;
  json.key("output_filter").array([&] {
    for (const Field& field : document.fields) {
      if (field.kind == FieldKind::kRequestedOutput) json.string(field.text());
    }
  });
}

template <Role Side>
Document read_columns(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  constexpr std::array<std::string_view, 4> kKeys = {tensors_key(Side), "signature_name",
                                                     "model_spec", "output_filter"};
  const JsonValue columns = required_member(body, tensors_key(Side), "");
  Document document = {.role = Side};
  read_routing(tree, body, document, context);
  keep_other_members(tree, body, kKeys, document, context.findings);
  document.root =
      read_bare_values(Topic::kNoTensor, context, [&](Dialect dialect, const ReadContext& own) {
        return node_reader(tree, dialect, document, own).read(columns);
      });
  return document;
}

template <Role Side>
JsonBody write_columns(const Document& document, const WriteContext& context) {
  check_nested(document.root);
  constexpr DTypeSet kTaken = (kBasicDTypes | kTextDTypes) - DTypeSet{DType::kUint16};
  if (!context.options.is_for_server)
    warn_of_refused_dtypes(document.root, kAllDTypes - kTaken, "TF Serving", context.findings);
  return [document](JsonWriter& json) {
    json.object([&] {
      write_routing(json, document);
      write_nested(json.key(tensors_key(Side)), document.root);
      write_other_members(json, document);
    });
  };
}

// Values, arrays, or one object of named tensors. Other schemas have lists of objects.
template <Role Side>
bool probe_columns(const JsonValue& body) {
  const JsonValue* const columns = call_tensors(body, Side);
  if (columns == nullptr) return false;
  const auto entries = tensor_entries(*columns);
  const bool lists_objects = columns->is_array() && !entries.empty() && entries[0].is_object() &&
                             base64_member(entries[0]) == nullptr;
  return !lists_objects;
}

constexpr EnumSet<FieldKind> kRequestFieldKinds =
    tf::kSpecFieldKinds | EnumSet{FieldKind::kRequestedOutput};

template <Role Side>
constexpr JsonCodec columns_codec(EnumSet<FieldKind> fields) {
  return {.read = read_columns<Side>,
          .write = write_columns<Side>,
          .is_protojson = holds_tensor_protos<Side>,
          .capabilities = Capabilities{Layout::kColumns, kAllDTypes - kComplexDTypes,
                                       fields | EnumSet{FieldKind::kJsonMember}}};
}

template <class Call>
constexpr MessageCodec predict_codec() {
  return {.type = {prototype_of<Call>, tf::use_in_call},
          .read = read_predict<Call>,
          .write = write_predict<Call>,
          .usual_field = kTensorsField<Call>,
          .text_is_bytes = true};
}

}  // namespace

constexpr Schema kTfRequest = {
    .name = "tf-request",
    .description = "TF Serving PredictRequest; as JSON, the columnar REST body",
    .role = Role::kRequest,
    .capabilities = {Layout::kNamed, tf::kTfDTypes, kRequestFieldKinds},
    .slots = tf::kPredictSlots,
    .states_no_dtypes = true,
    .fits_json = probe_columns<Role::kRequest>,
    .message = predict_codec<TfRequest>(),
    .json = columns_codec<Role::kRequest>(kRequestFieldKinds),
};

constexpr Schema kTfResponse = {
    .name = "tf-response",
    .description = "TF Serving PredictResponse; as JSON, the columnar REST body",
    .role = Role::kResponse,
    .capabilities = {Layout::kNamed, tf::kTfDTypes, tf::kSpecFieldKinds},
    .slots = tf::kSpecSlots,
    .states_no_dtypes = true,
    .fits_json = probe_columns<Role::kResponse>,
    .message = predict_codec<TfResponse>(),
    .json = columns_codec<Role::kResponse>(tf::kSpecFieldKinds),
};

}  // namespace tenvert
