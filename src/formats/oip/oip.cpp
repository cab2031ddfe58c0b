#include "formats/oip/oip.h"

#include <algorithm>
#include <set>

#include "base/spool.h"
#include "base/text.h"
#include "formats/common/keys.h"
#include "formats/common/stored.h"
#include "formats/oip/parts.h"

namespace tenvert {
namespace oip {

std::string_view datatype_of(DType dtype) {
  return std::ranges::find(kDatatypes, is_text(dtype) ? DType::kBytes : dtype, &DTypeName::dtype)
      ->name;
}

Tensor as_block(const Tensor& tensor, const Place& place) {
  if (!is_text(tensor.dtype())) return tensor;
  check_length_prefixed(tensor, place);
  Spool block;
  write_length_prefixed(tensor, block.sink());
  return Tensor::of_bytes(std::move(block).finish());
}

Tensor in_shared_memory(const TensorType& type, const Place& place, const ReadContext& context) {
  const Finding absent = {Rule::kMissingField, Severity::kError, place,
                          "the values are in the server's shared memory, not in the file",
                          "save the request with its data"};
  const bool is_refused = context.options.verdicts.refuses(Topic::kSharedMemory);
  context.judge().require(Topic::kSharedMemory, is_refused ? Rule::kServerRejects : absent.rule,
                          place, "an input in shared memory", absent.help, absent.message);
  return {type, [absent](size_t, size_t, char*) { throw DataError(absent); }};
}

void check_names(const Struct& tensors, const ReadContext& context) {
  std::set<std::string_view> seen;
  for (const auto& [name, node] : tensors) {
    if (name.empty()) {
      if (node.is<Invalid>()) continue;
      context.judge().report(Topic::kNoName, Rule::kMissingField, {"", node.offset},
                             "an input without a name", "name it", "a tensor has no name");
    } else if (!seen.insert(name).second) {
      context.judge().report(Topic::kRepeatedName, Rule::kDuplicateField, {name, node.offset},
                             "the input " + quote(name) + " twice", "rename or remove one of them",
                             "two tensors are called " + quote(name), "the model may see only one");
    }
  }
}

std::vector<Leaf> named_tensors(const Document& document) {
  std::vector<Leaf> tensors = leaves(document.root);
  for (const auto& [place, tensor] : tensors) {
    if (place.path.empty() || !is_utf8(place.path.text())) {
      refuse(Rule::kLossy, place, "the protocol cannot name a tensor " + quote(place.path),
             "give it another name, as in NAME=FILE");
    }
  }
  for (const Field& field : document.fields) {
    if (field.kind == FieldKind::kRequestedOutput && field.text().empty()) {
      refuse(Rule::kLossy, {field.name}, "a requested output has no name", "remove it");
    }
  }
  return tensors;
}

namespace {

template <Role Side>
Document read_body(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  return read_rest(Side, tree, body, context);
}

bool describes_tensor(const JsonValue& object) {
  const JsonValue* const name = object.find("name");
  return has_any_key(object, {"datatype"}) ||
         (name != nullptr && name->is_string() && has_any_key(object, {"data", "shape"}));
}

template <Role Side>
bool probe_body(const JsonValue& body) {
  const JsonValue* const tensors = call_tensors(body, Side);
  if (tensors == nullptr || is_model_settings(body)) return false;
  // One object with a name and data is TF Serving's two columns.
  if (tensors->is_object()) return has_any_key(*tensors, {"datatype"});
  const auto entries = tensor_entries(*tensors);
  if (std::ranges::any_of(entries, describes_tensor)) return true;
  const bool is_empty_call = tensors->kind() == JsonKind::kArray && entries.empty() &&
                             has_any_key(body, {"model_name", "modelName", "id"});
  return is_empty_call;
}

constexpr std::array kSlots = {FieldSlot{"model_name", FieldKind::kModelName},
                               FieldSlot{"model_version", FieldKind::kModelVersion},
                               FieldSlot{"id", FieldKind::kId}};
constexpr EnumSet<FieldKind> kResponseFields = {FieldKind::kModelName, FieldKind::kModelVersion,
                                                FieldKind::kId, FieldKind::kParameters,
                                                FieldKind::kTensorParameters};
constexpr EnumSet<FieldKind> kRequestFields =
    kResponseFields | EnumSet{FieldKind::kRequestedOutput, FieldKind::kOutputParameters};
constexpr DTypeSet kOipDTypes = dtypes_in(kDatatypes) | kTextDTypes;
constexpr int kTensorsField = 5;

template <Role Side>
constexpr JsonCodec rest_codec(EnumSet<FieldKind> fields) {
  return {.read = read_body<Side>,
          .write = write_rest,
          .is_protojson = is_protojson,
          .has_payload = announces_binary,
          .write_with_payload = write_binary_body,
          .capabilities =
              Capabilities{Layout::kNamed, kOipDTypes, fields | EnumSet{FieldKind::kJsonMember}}};
}

constexpr MessageCodec grpc_codec(const Message& (*prototype)()) {
  return {.type = {prototype, use_of},
          .read = read_grpc,
          .write = write_grpc,
          .usual_field = kTensorsField,
          .text_is_bytes = true};
}

}  // namespace
}  // namespace oip

constexpr Schema kOipRequest = {
    .name = "oip-request",
    .description = "Open Inference Protocol (KServe, Triton) request; as JSON, the REST body",
    .role = Role::kRequest,
    .capabilities = {Layout::kNamed, oip::kOipDTypes, oip::kRequestFields},
    .slots = oip::kSlots,
    .lists_names = true,
    .fits_json = oip::probe_body<Role::kRequest>,
    .message = oip::grpc_codec(oip::request_prototype),
    .json = oip::rest_codec<Role::kRequest>(oip::kRequestFields),
};

constexpr Schema kOipResponse = {
    .name = "oip-response",
    .description = "Open Inference Protocol response; as JSON, the REST body",
    .role = Role::kResponse,
    .capabilities = {Layout::kNamed, oip::kOipDTypes, oip::kResponseFields},
    .slots = oip::kSlots,
    .lists_names = true,
    .fits_json = oip::probe_body<Role::kResponse>,
    .message = oip::grpc_codec(oip::response_prototype),
    .json = oip::rest_codec<Role::kResponse>(oip::kResponseFields),
};

}  // namespace tenvert
