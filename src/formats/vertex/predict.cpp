// Vertex AI's Predict call. Its JSON is the `instances` or `predictions` body, and its rows go
// between the two forms as JSON text, so that whatever JSON can say survives.

#include <google/cloud/aiplatform/v1/prediction_service.pb.h>

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <map>

#include "base/spool.h"
#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/value.h"
#include "encoding/proto/wire.h"
#include "formats/common/batch.h"
#include "formats/common/body.h"
#include "formats/common/message_io.h"
#include "formats/vertex/vertex.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

using google::cloud::aiplatform::v1::PredictRequest;
using google::cloud::aiplatform::v1::PredictResponse;

const Descriptor& message_of(Role role) {
  return role == Role::kRequest ? *PredictRequest::descriptor() : *PredictResponse::descriptor();
}

int rows_field(Role role) {
  return role == Role::kRequest ? int{PredictRequest::kInstancesFieldNumber}
                                : int{PredictResponse::kPredictionsFieldNumber};
}

std::string as_json_string(Bytes text) {
  if (!is_utf8(text)) refuse(Rule::kCorrupt, {}, "a string field is not UTF-8");
  return json_text([&](JsonWriter& json) { json.string(text); });
}

std::string labels_as_json(std::span<const Bytes> pairs) {
  std::map<Bytes, Bytes> labels;
  for (const Bytes pair : pairs) {
    WireReader reader(pair);
    while (reader.next()) {
    }
    if (reader.stop() != WireReader::Stop::kEnd) throw DataError(broken_message(reader, false));
    labels[find_length_record(pair, 1).value_or("")] = find_length_record(pair, 2).value_or("");
  }
  std::string text;
  for (const auto& [key, value] : labels)
    text += "," + as_json_string(key) + ":" + as_json_string(value);
  return "{" + text.substr(1) + "}";
}

// Every field but the rows becomes what the body would have.
Field read_field(const FieldDescriptor& field, std::span<const Bytes> records) {
  const std::string name(std::string_view{field.json_name()});
  if (field.is_map()) return {FieldKind::kJsonMember, name, labels_as_json(records)};
  if (field.message_type() != nullptr && records.size() > 1) throw DataError(split_message(name));
  const std::string json = field.message_type() != nullptr ? value_as_json(records.back(), name)
                                                           : as_json_string(records.back());
  if (name == "endpoint") return {FieldKind::kEndpoint, name, std::string(records.back())};
  if (name != "parameters") return {FieldKind::kJsonMember, name, json};
  JsonTree tree(json);
  return {FieldKind::kParameters, name, read_parameters(tree.parse(0, json.size()).value)};
}

template <Role Side>
Document read_predict_wire(Bytes message, const ReadContext& context) {
  const Descriptor& type = message_of(Side);
  check_input_proto_size(message.size());
  std::map<int, std::vector<Bytes>> records;
  bool has_rows = false;
  std::string unknown;
  WireReader reader(message);
  while (const auto record = reader.next()) {
    if (record->type == WireType::kLength && record->number == rows_field(Side)) {
      has_rows = true;
    } else if (record->type == WireType::kLength && record->number <= type.field_count()) {
      records[record->number].push_back(record->payload);
    } else {
      unknown += record->whole;
      context.findings.warn(
          Rule::kUnknownField, {},
          fmt::format("the schema has no such field {}, and it is left out", record->number));
    }
  }
  if (reader.stop() != WireReader::Stop::kEnd) throw DataError(broken_message(reader, true));
  const std::string key(rows_key(Side));
  if (!has_rows)
    refuse(Rule::kEmptyInput, {key}, key + " is empty", "servers need at least one row");
  Document document = {.root = {JsonText{values_as_json(message, rows_field(Side), key)}},
                       .role = Side};
  if (!unknown.empty())
    document.unread.push_back(unknown_fields(SharedBytes::own(std::move(unknown))));
  for (const auto& [number, payloads] : records) {
    document.fields.push_back(read_field(*type.FindFieldByNumber(number), payloads));
  }
  return document;
}

// Rows that are no tensors are still a sound message, and stay JSON.
void decode_rows(Document& document, const ReadContext& context) {
  JsonText& rows = *document.root.get<JsonText>();
  ReadOptions options = context.options;
  options.dtype = options.dtype.value_or(DType::kFloat64);

  JsonTree tree(rows.text);
  Findings findings;
  Node tensors =
      node_reader(tree, kServerDialect, document, {context.input, options, findings})
          .read_rows(tree.parse(0, rows.text.size()).value, std::string(rows_key(document.role)));
  // The JSON text was generated from the message, so its offsets do not point into the file.
  const auto without_offset = [](Finding finding) {
    finding.place.offset.reset();
    return finding;
  };
  if (findings.has_errors() && !context.options.states_dtypes() &&
      context.options.expected == nullptr) {
    rows.why_no_tensor = std::make_shared<const Finding>(
        without_offset(*std::ranges::find(findings.all(), Severity::kError, &Finding::severity)));
    return;
  }
  for (const Finding& finding : findings.all()) context.findings.add(without_offset(finding));
  accept_ragged(tensors);
  forget_offsets(tensors);
  document.root = std::move(tensors);
}

// Parses JSON that a document holds. A finding has a place in the file only if the text came from
// `offset` in it.
void with_parsed(Bytes text, std::optional<size_t> offset,
                 const std::function<void(JsonTree&, const JsonValue&)>& use) {
  try {
    JsonTree tree(text);
    use(tree, tree.parse(0, text.size()).value);
  } catch (DataError& data_error) {
    std::optional<size_t>& at = data_error.finding.place.offset;
    at = at && offset ? std::optional(*at + *offset) : std::nullopt;
    throw;
  }
}

void append_rows(Rope& out, Role role, Node rows, Findings& findings) {
  const auto append = [&](JsonTree& tree, const JsonValue& array) {
    append_values(out, rows_field(role), tree, array, std::string(rows_key(role)));
  };
  if (const auto* const given = rows.get<JsonText>())
    return with_parsed(given->text, rows.offset, append);
  check_rows(rows, findings);
  if (rows.is<Tensor>() && try_append_values(out, rows_field(role), *rows.get<Tensor>())) return;
  // The shortest text of a narrower float is another double.
  transform_tensors(rows, "", [](const Tensor& tensor, const Place&) {
    return is_float(tensor.dtype()) ? converted(tensor, DType::kFloat64) : tensor;
  });
  Spool text;
  const Sink sink = text.sink();
  JsonWriter json(sink, JsonLayout::kCompact);
  write_rows(json, rows);
  json.flush();
  with_parsed(std::move(text).finish().view, std::nullopt, append);
}

// Empty if the value is not what the field holds.
std::optional<Rope> encode_member(const FieldDescriptor& field, JsonTree& tree,
                                  const JsonValue& value) {
  Rope out;
  if (field.is_map()) {
    std::map<Bytes, Bytes> labels;
    for (const JsonMember& member : value.members()) {
      if (member.value.is_string()) labels[member.name()] = member.value.text();
    }
    if (!value.is_object() || labels.size() != value.members().size()) return std::nullopt;
    for (const auto& [key, text] : labels) {
      std::string pair;
      append_length_record(pair, 1, key);
      append_length_record(pair, 2, text);
      out.append_record(field.number(), [&] { out.append(pair); });
    }
  } else if (field.message_type() != nullptr) {
    append_value(out, field.number(), tree, value, std::string(field.json_name()));
  } else if (!value.is_string()) {
    return std::nullopt;
  } else if (!value.text().empty()) {
    out.append_record(field.number(), [&] { out.append(value.text()); });
  }
  return out;
}

Rope write_predict_wire(const Document& document, const WriteContext& context) {
  const Role role = context.schema.role;
  std::map<int, Rope> records;
  append_rows(records[rows_field(role)], role, document.root, context.findings);
  for (const Field& field : document.fields) {
    const auto* const tree = std::get_if<Node>(&field.value);
    const std::string json = tree != nullptr                      ? nested_text(*tree)
                             : field.kind == FieldKind::kEndpoint ? as_json_string(field.text())
                                                                  : field.text();
    const FieldDescriptor* const target = find_field(message_of(role), field.name);
    std::optional<Rope> encoded;
    if (target != nullptr && target->number() != rows_field(role)) {
      with_parsed(json, std::nullopt, [&](JsonTree& parsed, const JsonValue& value) {
        encoded = encode_member(*target, parsed, value);
      });
    }
    if (encoded) {
      records[target->number()] = std::move(*encoded);
    } else {
      context.findings.warn(
          Rule::kLossy, {field.name},
          "the message has no such field, or none of this type, so it is dropped");
    }
  }
  Rope message;
  for (auto& [number, record] : records) message.append(std::move(record));
  check_proto_size(message.size());
  return message;
}

template <Role Side, class Call>
constexpr MessageCodec predict_message(int usual_field) {
  return {.type = {prototype_of<Call>},
          .usual_field = usual_field,
          // Real floats hardly ever parse as a struct, while every fourth struct parses as floats.
          .precedence = Precedence::kWins,
          .states_types = false,
          .wire = WireCodec{read_predict_wire<Side>, decode_rows, write_predict_wire}};
}

constexpr std::array kPredictRequestSlots = {FieldSlot{"endpoint", FieldKind::kEndpoint}};

}  // namespace

constexpr Schema kVertexPredictRequest = {
    .name = "vertex-predict-request",
    .description = "Vertex AI PredictRequest, whose rows are Values; as JSON, the instances body",
    .role = Role::kRequest,
    .capabilities = {Layout::kRows,
                     kPlainDTypes,
                     {FieldKind::kEndpoint, FieldKind::kParameters, FieldKind::kJsonMember}},
    .slots = kPredictRequestSlots,
    .takes_ragged_rows = true,
    .states_no_dtypes = true,
    .same_json_as = "instances",
    .message =
        predict_message<Role::kRequest, PredictRequest>(PredictRequest::kInstancesFieldNumber),
    .json = batch_codec<Role::kRequest>(),
};

constexpr Schema kVertexPredictResponse = {
    .name = "vertex-predict-response",
    .description = "Vertex AI PredictResponse; as JSON, the predictions body",
    .role = Role::kResponse,
    .capabilities = {Layout::kRows, kPlainDTypes, {FieldKind::kJsonMember}},
    .takes_ragged_rows = true,
    .states_no_dtypes = true,
    .same_json_as = "predictions",
    .message =
        predict_message<Role::kResponse, PredictResponse>(PredictResponse::kPredictionsFieldNumber),
    .json = batch_codec<Role::kResponse>(),
};

}  // namespace tenvert
