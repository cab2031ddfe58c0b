#include "formats/plain/plain.h"

#include <array>
#include <cmath>

#include "encoding/json/node_writer.h"
#include "formats/common/batch.h"
#include "formats/common/body.h"
#include "formats/common/keys.h"
#include "formats/plain/generate.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

Document read_plain(JsonTree& tree, const JsonValue& value, const ReadContext& context) {
  if (value.is_object() && value.members().empty()) {
    refuse(Rule::kEmptyInput, {"", value.offset()}, "the object is empty");
  }
  if (const auto role = generate_role(value, context.options))
    return read_generate_body(*role, tree, value, context);
  Document document = {.role = context.options.side};
  NodeReader reader = node_reader(tree, kPlainDialect, document, context);
  const auto first = value.first_item();
  const bool lists_objects = first && first->is_object() && base64_member(*first) == nullptr;
  document.root = lists_objects ? reader.read_records(value) : reader.read(value);
  document.role = Role::kData;
  return document;
}

bool has_non_finite(const Tensor& tensor) {
  if (!is_float(tensor.dtype())) return false;
  const auto is_non_finite = [](auto value) { return !std::isfinite(value); };
  return tensor.dtype() == DType::kFloat64
             ? find_element<double>(tensor, is_non_finite).has_value()
             : find_element<float>(as_native(tensor), is_non_finite).has_value();
}

JsonBody write_plain(const Document& document, const WriteContext& context) {
  const auto* const members = document.root.get<Struct>();
  if (members != nullptr ? members->empty() : document.root.is<Empty>()) {
    refuse(Rule::kEmptyInput, {}, "there is no tensor to write");
  }
  check_nested(document.root);
  warn_of_ragged_lists(document.root, "", context.findings);
  for (const auto& [place, tensor] : leaves(document.root)) {
    if (!has_non_finite(tensor)) continue;
    context.findings.warn(Rule::kNonstandardJson, place,
                          "NaN and Infinity are written bare, which strict parsers refuse",
                          Hint("Python's json module reads them; {} writes strict JSON",
                               Option{Flag::kTo, "vertex"}));
  }
  return [root = document.root](JsonWriter& json) { write_nested(json, root); };
}

template <Role Side>
bool probe_batch(const JsonValue& body) {
  return body.find(rows_key(Side)) != nullptr;
}

constexpr std::array kBatchSlots = {FieldSlot{"signature_name", FieldKind::kSignatureName}};
constexpr Capabilities kBatchCapabilities = {
    Layout::kRows,
    kPlainDTypes,
    {FieldKind::kSignatureName, FieldKind::kParameters, FieldKind::kJsonMember}};

}  // namespace

constexpr Schema kPlain = {
    .name = "plain",
    .description = "Bare nested arrays and objects",
    .capabilities = {Layout::kTree, kPlainDTypes},
    .states_no_dtypes = true,

    .json = JsonCodec{read_plain, write_plain},
};

constexpr Schema kInstances = {
    .name = "instances",
    .description = "The request rows of Vertex :predict, TF Serving and KServe v1",
    .role = Role::kRequest,
    .capabilities = kBatchCapabilities,
    .slots = kBatchSlots,
    .states_no_dtypes = true,
    .fits_json = probe_batch<Role::kRequest>,
    .json = batch_codec<Role::kRequest>(),
};

constexpr Schema kPredictions = {
    .name = "predictions",
    .description = "The response rows of the same servers",
    .role = Role::kResponse,
    .capabilities = kBatchCapabilities,
    .states_no_dtypes = true,
    .fits_json = probe_batch<Role::kResponse>,
    .json = batch_codec<Role::kResponse>(),
};

}  // namespace tenvert
