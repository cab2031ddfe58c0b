// A model's initializers. Its records are stepped through in place, so that it is never copied.
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/wire.h"
#include "formats/onnx/tensor.h"

namespace tenvert::onnx {
namespace {

using TensorProto = ::onnx::TensorProto;

void for_each_record(Bytes message, const std::function<void(const WireRecord&)>& visit) {
  WireReader reader(message);
  while (const auto record = reader.next()) visit(*record);
  if (reader.stop() == WireReader::Stop::kEnd) return;
  const bool is_cut = reader.stop() == WireReader::Stop::kCut;
  refuse(is_cut ? Rule::kTruncated : Rule::kCorrupt, {},
         is_cut ? "the model ends within a field" : "the model is not a sound protobuf message",
         "copy or download the file again");
}

std::string initializer_name(Bytes tensor) {
  return std::string(find_length_record(tensor, TensorProto::kNameFieldNumber).value_or(""));
}

// The one record that holds all of a tensor's values as plain bytes, if there is such a record.
std::optional<WireRecord> find_plain_values(Bytes tensor) {
  std::optional<WireRecord> found;
  size_t value_records = 0;
  uint64_t data_type = 0;
  bool is_special = false;
  for_each_record(tensor, [&](const WireRecord& record) {
    if (record.number == TensorProto::kDataTypeFieldNumber) data_type = record.varint;
    is_special = is_special || record.number == TensorProto::kSegmentFieldNumber ||
                 (record.number == TensorProto::kDataLocationFieldNumber && record.varint != 0);
    if (!is_value_field(record.number)) return;
    ++value_records;
    found = record;
  });
  if (!found || value_records > 1 || is_special || found->type != WireType::kLength)
    return std::nullopt;
  const auto dtype = dtype_of(static_cast<int>(data_type));
  const bool is_plain =
      found->number == TensorProto::kRawDataFieldNumber ||
      (found->number == TensorProto::kFloatDataFieldNumber && dtype == DType::kFloat32) ||
      (found->number == TensorProto::kDoubleDataFieldNumber && dtype == DType::kFloat64);
  return is_plain ? found : std::nullopt;
}

Node decode_initializer(Bytes tensor, const std::string& name, const ReadContext& context) {
  const auto values = find_plain_values(tensor);
  std::string rest;
  if (values) {
    const auto at = static_cast<size_t>(values->whole.data() - tensor.data());
    tensor = rest.append(tensor.substr(0, at)).append(tensor.substr(at + values->whole.size()));
  }
  Decoded decoded = decode_binary(
      tensor, {.prototype = prototype_of<TensorProto>, .unknown = UnknownFields::kSkip},
      context.findings);
  const auto& message = static_cast<const TensorProto&>(*decoded.message);
  if (!values) return read_node(decoded, message, name, context);
  return {read_in_place({values->payload, context.input.content.owner}, values->number, message,
                        MessageView(decoded, message, name, context))};
}

// A fault in one initializer, such as missing external data, does not block the others.
Node read_initializer(Bytes tensor, const std::string& name, const ReadContext& context) {
  Findings own;
  Node node;
  own.attempt([&] { node = decode_initializer(tensor, name, context.reporting_to(own)); });
  for (Finding finding : own.all()) {
    if (finding.place.path.empty()) finding.place.path = name;
    if (finding.severity == Severity::kError) return {Unreadable(std::move(finding))};
    context.findings.add(std::move(finding));
  }
  return node;
}

Member sparse_initializer(Bytes sparse) {
  const std::string name = initializer_name(
      find_length_record(sparse, ::onnx::SparseTensorProto::kValuesFieldNumber).value_or(""));
  return {name,
          {Unreadable({Rule::kUnsupportedDtype,
                       Severity::kError,
                       {name},
                       "sparse tensors cannot be read",
                       "save it as a dense one"})}};
}

constexpr int kNodeField = 1;

// Those of the branches and loop bodies within a node.
void note_inner_initializers(Bytes node, size_t depth, Document& document) {
  constexpr int kAttributeField = 5;
  constexpr int kGraphField = 6;
  constexpr int kGraphsField = 11;
  if (3 * depth > kMaxMessageDepth) refuse(Rule::kLimit, {}, "graphs are nested too deep");
  const auto visit_graph = [&](const WireRecord& member) {
    if (member.number == kNodeField) note_inner_initializers(member.payload, depth + 1, document);
    if (member.number == ::onnx::GraphProto::kInitializerFieldNumber)
      document.add_dropped_field(initializer_name(member.payload), "an initializer of a subgraph");
  };
  for_each_record(node, [&](const WireRecord& attribute) {
    if (attribute.number != kAttributeField) return;
    for_each_record(attribute.payload, [&](const WireRecord& value) {
      if (value.number == kGraphField || value.number == kGraphsField)
        for_each_record(value.payload, visit_graph);
    });
  });
}

}  // namespace

Document read_weights(const ReadContext& context) {
  Struct members;
  Document document;
  bool has_graph = false;
  const auto read_member = [&](const WireRecord& record) {
    if (record.number == kNodeField) note_inner_initializers(record.payload, 1, document);
    if (record.number == ::onnx::GraphProto::kInitializerFieldNumber) {
      const std::string name = initializer_name(record.payload);
      members.push_back({name, read_initializer(record.payload, name, context)});
    } else if (record.number == ::onnx::GraphProto::kSparseInitializerFieldNumber) {
      members.push_back(sparse_initializer(record.payload));
    } else {
      return;
    }
    if (members.back().name.empty())
      refuse(Rule::kMissingField, {}, "an initializer has no name", "export the model again");
  };
  for_each_record(context.input.bytes(), [&](const WireRecord& record) {
    if (record.number != ::onnx::ModelProto::kGraphFieldNumber) return;
    has_graph = true;
    for_each_record(record.payload, read_member);
  });
  if (!has_graph) refuse(Rule::kMissingField, {}, "the model has no graph", "export it again");

  std::set<std::string_view> names;
  for (const Member& member : members) {
    if (names.insert(member.name).second) continue;
    context.findings.error(Rule::kDuplicateField, {member.name},
                           "two initializers are named " + quote(member.name),
                           "export the model again");
  }
  document.root = {std::move(members)};
  return document;
}

}  // namespace tenvert::onnx
