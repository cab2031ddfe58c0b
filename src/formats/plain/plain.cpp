#include "formats/plain/plain.h"

#include <array>
#include <cmath>

#include "encoding/json/node_writer.h"
#include "formats/common/body.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

constexpr DTypeSet kPlainDTypes = kAllDTypes - kComplexDTypes;

Document read_plain(JsonTree& tree, const JsonValue& value, const ReadContext& context) {
  if (value.is_object() && value.members().empty()) {
    refuse(Rule::kEmptyInput, {"", value.offset()}, "the object is empty");
  }
  NodeReader reader = node_reader(tree, kPlainDialect, {}, context);
  return {context.options.as_rows && value.first_item() ? reader.read_rows(value, "")
                                                        : reader.read(value)};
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
                          "Python's json module reads them; --to vertex writes strict JSON");
  }
  return [root = document.root](JsonWriter& json) { write_nested(json, root); };
}

constexpr std::string_view rows_key(Role role) {
  return role == Role::kRequest ? "instances" : "predictions";
}

template <Role Side>
Document read_batch(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  constexpr std::array<std::string_view, 3> kKeys = {rows_key(Side), "signature_name",
                                                     "parameters"};
  const std::string key(rows_key(Side));
  const JsonValue rows = required_member(body, key, "");
  Document document = {.role = Side};
  if (const JsonValue* const name = body.find("signature_name")) {
    document.set_field(Meaning::kSignatureName, "signature_name",
                       read_string(*name, "signature_name"));
  }
  if (const JsonValue* const parameters = body.find("parameters")) {
    document.fields.push_back({Meaning::kParameters, "parameters", read_parameters(*parameters)});
  }
  keep_other_members(body, kKeys, document, context.findings);
  if (const JsonValue* const inputs = body.find("inputs");
      inputs != nullptr && Side == Role::kRequest) {
    context.findings.error(Rule::kWrongField, {"inputs", inputs->offset()},
                           "the body has both 'instances' and 'inputs'",
                           "keep one: rows under 'instances', or columns under 'inputs'");
  }
  if (!rows.is_array()) {
    refuse(Rule::kValueType, {key, rows.offset()},
           key + " must be an array of rows, found " + rows.describe(), "put a single row in [ ]");
  }
  if (!rows.is_run() && !rows.first_item()) {
    refuse(Rule::kEmptyInput, {key, rows.offset()}, key + " is empty",
           "servers need at least one row");
  }
  document.root = node_reader(tree, kServerDialect, document, context).read_rows(rows, key);
  return document;
}

template <Role Side>
JsonBody write_batch(const Document& document, const WriteContext& context) {
  check_rows(document.root);
  warn_of_ragged_lists(document.root, "", context.findings);
  return [document](JsonWriter& json) {
    json.object([&] {
      write_text_member(json, "signature_name", document, Meaning::kSignatureName);
      write_rows(json.key(rows_key(Side)), document.root);
      write_parameters_member(json, document.parameters());
      write_other_members(json, document);
    });
  };
}

template <Role Side>
Document read_batch_lines(JsonTree& tree, const JsonBatches& lines, const ReadContext& context) {
  Document document = {.role = Side};
  document.root = node_reader(tree, kServerDialect, document, context)
                      .read_rows(lines, std::string(rows_key(Side)));
  return document;
}

template <Role Side>
Match probe_batch(const JsonValue& body) {
  return body.find(rows_key(Side)) != nullptr ? Match::kEnvelope : Match::kNone;
}

// A Vertex batch job writes a line for each instance, and a shard may have only one.
Match probe_line(const JsonValue& line) {
  const bool is_result = line.find("prediction") != nullptr && line.members().size() == 2 &&
                         (line.find("instance") != nullptr || line.find("key") != nullptr);
  return is_result ? Match::kLikely : Match::kFallback;
}

template <Role Side>
constexpr JsonCodec kBatchCodec = {
    .read = read_batch<Side>,
    .write = write_batch<Side>,
    .rows = RowsCodec{rows_key(Side), read_batch_lines<Side>,
                      Side == Role::kRequest ? probe_line : nullptr}};

constexpr std::array kBatchSlots = {FieldSlot{"signature_name", Meaning::kSignatureName}};
constexpr Capacity kBatchCapacity = {
    Layout::kRows,
    kPlainDTypes,
    {Meaning::kSignatureName, Meaning::kParameters, Meaning::kJsonMember}};

}  // namespace

constexpr Schema kPlain = {
    .name = "plain",
    .description = "Bare nested arrays and objects",
    .capacity = {Layout::kTree, kPlainDTypes},
    .probe_json = [](const JsonValue&) { return Match::kFallback; },
    .json = JsonCodec{read_plain, write_plain},
};

constexpr Schema kInstances = {
    .name = "instances",
    .description = "The request rows of Vertex :predict, TF Serving and KServe v1",
    .role = Role::kRequest,
    .capacity = kBatchCapacity,
    .slots = kBatchSlots,
    .probe_json = probe_batch<Role::kRequest>,
    .json = kBatchCodec<Role::kRequest>,
};

constexpr Schema kPredictions = {
    .name = "predictions",
    .description = "The response rows of the same servers",
    .role = Role::kResponse,
    .capacity = kBatchCapacity,
    .probe_json = probe_batch<Role::kResponse>,
    .json = kBatchCodec<Role::kResponse>,
};

}  // namespace tenvert
