#include "formats/oip/oip.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/oip/parts.h"
#include "formats/stored.h"

namespace tenvert {
namespace oip {

std::string_view datatype_of(DType dtype) {
  return std::ranges::find(kDatatypes, is_text(dtype) ? DType::kBytes : dtype, &DTypeName::dtype)
      ->name;
}

Tensor read_block(const SharedBytes& block, const TensorType& type, const Place& place,
                  const ReadOptions& options) {
  if (is_text(type.dtype())) return read_length_prefixed(block, type.dtype(), type.shape(), place);
  require_byte_count(type, type.storage_size(), block.view.size(), place);
  return checked_elements(bytes_as_tensor(block), type, place, options);
}

void refuse_shared_memory(const Place& place) {
  refuse(Rule::kMissingField, place,
         "the values are in the server's shared memory, not in the file",
         "save the request with its data");
}

void check_names(const Struct& tensors, Findings& findings) {
  std::set<std::string_view> seen;
  for (const auto& [name, node] : tensors) {
    if (name.empty()) {
      if (!node.is<Invalid>())
        findings.error(Rule::kMissingField, {"", node.offset}, "a tensor has no name");
    } else if (!seen.insert(name).second) {
      findings.error(Rule::kDuplicateField, {name, node.offset},
                     "two tensors are called " + quote(name), "rename or remove one of them");
    }
  }
}

ParameterTexts::ParameterTexts(const Document& document) {
  for (const Field& field : document.fields) texts_[{field.meaning, field.name}] = &field.value;
}

const std::string* ParameterTexts::find(Meaning meaning, std::string_view name) const {
  const auto found = texts_.find({meaning, name});
  return found == texts_.end() ? nullptr : found->second;
}

namespace {

template <Role Side>
Document read_body(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  return read_rest(Side, tree, body, context);
}

constexpr std::array kSlots = {FieldSlot{"model_name", Meaning::kModelName},
                               FieldSlot{"model_version", Meaning::kModelVersion},
                               FieldSlot{"id", Meaning::kId}};
constexpr EnumSet<Meaning> kResponseFields = {Meaning::kModelName, Meaning::kModelVersion,
                                              Meaning::kId, Meaning::kParameters,
                                              Meaning::kTensorParameters};
constexpr EnumSet<Meaning> kRequestFields =
    kResponseFields | EnumSet{Meaning::kRequestedOutput, Meaning::kOutputParameters};
constexpr DTypeSet kOipDTypes = dtypes_in(kDatatypes) | kTextDTypes;
constexpr int kOutputsField = 5;

}  // namespace
}  // namespace oip

constexpr Schema kOipRequest = {
    .name = "oip-request",
    .description = "Open Inference Protocol (KServe, Triton) request; as JSON, the REST body",
    .role = Role::kRequest,
    .capacity = {Holds::kNamed, oip::kOipDTypes, oip::kRequestFields},
    .slots = oip::kSlots,
    .message = MessageCodec{oip::request_prototype, oip::read_grpc, oip::write_grpc},
    .json = JsonCodec{oip::read_body<Role::kRequest>, oip::write_rest, oip::is_protojson},
    .json_capacity = Capacity{Holds::kNamed, oip::kOipDTypes,
                              oip::kRequestFields | EnumSet{Meaning::kJsonMember}},
};

constexpr Schema kOipResponse = {
    .name = "oip-response",
    .description = "Open Inference Protocol response; as JSON, the REST body",
    .role = Role::kResponse,
    .capacity = {Holds::kNamed, oip::kOipDTypes, oip::kResponseFields},
    .slots = oip::kSlots,
    .message =
        MessageCodec{oip::response_prototype, oip::read_grpc, oip::write_grpc, oip::kOutputsField},
    .json = JsonCodec{oip::read_body<Role::kResponse>, oip::write_rest, oip::is_protojson},
    .json_capacity = Capacity{Holds::kNamed, oip::kOipDTypes,
                              oip::kResponseFields | EnumSet{Meaning::kJsonMember}},
};

}  // namespace tenvert
