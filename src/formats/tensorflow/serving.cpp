#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "formats/body.h"
#include "formats/tensorflow/tensor.h"
#include "formats/tensorflow/tensorflow.h"
#include "tf_serving.pb.h"

namespace tenvert {
namespace {

using TfRequest = pb::tf::Request;
using TfResponse = pb::tf::Response;

auto& pairs_of(TfRequest& request) { return *request.mutable_inputs(); }
auto& pairs_of(TfResponse& response) { return *response.mutable_outputs(); }

template <class Call>
Document read_predict(Decoded& decoded, const ReadContext& context) {
  auto& call = static_cast<Call&>(*decoded.message);
  Struct members;
  for (const pb::tf::TensorPair& pair : pairs_of(call)) {
    members.push_back({pair.key(), tf::read_node(decoded, pair.value(), pair.key(), context)});
  }
  Document document = {
      {std::move(members), MessageView(decoded, call, "", context).place().offset}};
  if constexpr (std::is_same_v<Call, TfRequest>) {
    const auto note = [&](bool present, const char* name) {
      if (present) document.fields.push_back({Meaning::kPrivate, name, ""});
    };
    note(call.has_client_id(), "client_id");
    note(call.has_request_options(), "request_options");
    note(call.has_predict_streamed_options(), "predict_streamed_options");
  }
  return document;
}

template <class Call>
Draft write_predict(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<Call>());
  for (const auto& [name, node] : std::get<Struct>(document.root.value)) {
    pb::tf::TensorPair& pair = *pairs_of(draft.as<Call>()).Add();
    pair.set_key(name);
    tf::write_tensor(draft, *pair.mutable_value(), std::get<Tensor>(node.value), context.options);
  }
  return draft;
}

constexpr std::string_view columns_key(Role role) {
  return role == Role::kRequest ? "inputs" : "outputs";
}

template <Role Side>
bool holds_tensor_protos(const JsonValue& body) {
  const JsonValue* const columns = body.find(columns_key(Side));
  if (columns == nullptr)
    return body.find("modelSpec") != nullptr || body.find("model_spec") != nullptr;
  return std::ranges::any_of(columns->members(), [](const JsonMember& member) {
    return member.value.find("dtype") != nullptr || member.value.find("tensorShape") != nullptr ||
           member.value.find("tensor_shape") != nullptr;
  });
}

// The URL names the model. The server ignores these keys, and they let a body keep it.
constexpr std::array kSpecKeys = {FieldSlot{"name", Meaning::kModelName},
                                  FieldSlot{"version", Meaning::kModelVersion},
                                  FieldSlot{"version_label", Meaning::kVersionLabel}};

void read_routing(JsonTree& tree, const JsonValue& body, Document& document) {
  if (const JsonValue* const name = body.find("signature_name")) {
    document.set_field(Meaning::kSignatureName, "signature_name",
                       read_string(*name, "signature_name"));
  }
  const JsonValue* const spec = body.find("model_spec");
  for (const auto [key, meaning] : kSpecKeys) {
    const JsonValue* const value = spec != nullptr ? spec->find(key) : nullptr;
    if (value != nullptr)
      document.set_field(meaning, member_path("model_spec", key), value->text());
  }
  if (const JsonValue* const filter = body.find("output_filter")) {
    for (const JsonValue& name : read_array(tree, *filter, "output_filter")) {
      document.fields.push_back(
          {Meaning::kRequestedOutput, "output_filter", read_string(name, "output_filter")});
    }
  }
}

void write_routing(JsonWriter& json, const Document& document) {
  const auto is_set = [&](const FieldSlot& slot) {
    return document.field(slot.meaning).has_value();
  };
  if (std::ranges::any_of(kSpecKeys, is_set)) {
    json.key("model_spec").object([&] {
      for (const auto [key, meaning] : kSpecKeys) write_text_member(json, key, document, meaning);
    });
  }
  write_text_member(json, "signature_name", document, Meaning::kSignatureName);
  if (!document.field(Meaning::kRequestedOutput)) return;
  json.key("output_filter").array([&] {
    for (const Field& field : document.fields) {
      if (field.meaning == Meaning::kRequestedOutput) json.string(field.value);
    }
  });
}

template <Role Side>
Document read_columns(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  constexpr std::array<std::string_view, 4> kKeys = {columns_key(Side), "signature_name",
                                                     "model_spec", "output_filter"};
  const JsonValue columns = required_member(body, columns_key(Side), "");
  Document document = {.role = Side};
  read_routing(tree, body, document);
  keep_other_members(body, kKeys, document, context.findings);
  document.root = node_reader(tree, kServerDialect, document, context).read(columns);
  return document;
}

template <Role Side>
JsonBody write_columns(const Document& document, const WriteContext& context) {
  check_nested(document.root);
  warn_of_refused_dtypes(document.root,
                         kAllDTypes - ((kBasicDTypes | kTextDTypes) - DTypeSet{DType::kUint16}),
                         "TF Serving", context.findings);
  return [document](JsonWriter& json) {
    json.object([&] {
      write_routing(json, document);
      write_nested(json.key(columns_key(Side)), document.root);
      write_other_members(json, document);
    });
  };
}

constexpr std::array kPredictSlots = {
    FieldSlot{"model_spec.name", Meaning::kModelName},
    FieldSlot{"model_spec.version", Meaning::kModelVersion},
    FieldSlot{"model_spec.signature_name", Meaning::kSignatureName},
    FieldSlot{"model_spec.version_label", Meaning::kVersionLabel},
    FieldSlot{"output_filter", Meaning::kRequestedOutput},
};
constexpr EnumSet<Meaning> kSpecMeanings = {Meaning::kModelName, Meaning::kModelVersion,
                                            Meaning::kSignatureName, Meaning::kVersionLabel};
constexpr EnumSet<Meaning> kRequestMeanings = kSpecMeanings | EnumSet{Meaning::kRequestedOutput};

constexpr Capacity body_capacity(EnumSet<Meaning> fields) {
  return {.holds = Holds::kNamed,
          .dtypes = kAllDTypes - kComplexDTypes,
          .fields = fields | EnumSet{Meaning::kJsonMember},
          .may_be_bare = true};
}

}  // namespace

constexpr Schema kTfRequest = {
    .name = "tf-request",
    .description = "TF Serving PredictRequest; as JSON, the columnar REST body",
    .role = Role::kRequest,
    .capacity = {Holds::kNamed, tf::kTfDTypes, kRequestMeanings},
    .slots = kPredictSlots,
    .message =
        MessageCodec{prototype_of<TfRequest>, read_predict<TfRequest>, write_predict<TfRequest>},
    .json = JsonCodec{read_columns<Role::kRequest>, write_columns<Role::kRequest>,
                      holds_tensor_protos<Role::kRequest>},
    .json_capacity = body_capacity(kRequestMeanings),
};

constexpr Schema kTfResponse = {
    .name = "tf-response",
    .description = "TF Serving PredictResponse; as JSON, the columnar REST body",
    .role = Role::kResponse,
    .capacity = {Holds::kNamed, tf::kTfDTypes, kSpecMeanings},
    .slots = std::span(kPredictSlots).first(4),
    .message = MessageCodec{prototype_of<TfResponse>, read_predict<TfResponse>,
                            write_predict<TfResponse>, TfResponse::kOutputsFieldNumber},
    .json = JsonCodec{read_columns<Role::kResponse>, write_columns<Role::kResponse>,
                      holds_tensor_protos<Role::kResponse>},
    .json_capacity = body_capacity(kSpecMeanings),
};

}  // namespace tenvert
