#include "formats/oip/parameters.h"

#include <open_inference_grpc.pb.h>

#include <cmath>
#include <set>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "encoding/json/number_token.h"
#include "encoding/json/number_writer.h"
#include "encoding/json/tree.h"
#include "encoding/json/writer.h"
#include "encoding/proto/maps.h"
#include "formats/oip/parts.h"

namespace tenvert::oip {
namespace {

using Parameter = inference::InferParameter;

void write_parameter(JsonWriter& json, const Parameter& parameter) {
  switch (parameter.parameter_choice_case()) {
    case Parameter::kBoolParam:
      return json.boolean(parameter.bool_param());
    case Parameter::kInt64Param:
      return json.number(parameter.int64_param());
    case Parameter::kUint64Param:
      return json.number(parameter.uint64_param());
    case Parameter::kStringParam:
      return json.string(parameter.string_param());
    case Parameter::kDoubleParam:
      return json.raw(format_float(parameter.double_param()));
    case Parameter::PARAMETER_CHOICE_NOT_SET:
      return json.null();
  }
}

std::optional<Parameter> read_parameter(const JsonValue& value) {
  Parameter parameter;
  const std::string_view text = value.text();
  double real = 0;
  if (value.is_string()) {
    parameter.set_string_param(std::string(text));
  } else if (value.kind() == JsonKind::kBool) {
    parameter.set_bool_param(text == "true");
  } else if (const auto integer = to_integer<int64_t>(text)) {
    parameter.set_int64_param(*integer);
  } else if (const auto large = to_integer<uint64_t>(text)) {
    parameter.set_uint64_param(*large);
  } else if (value.kind() == JsonKind::kNumber &&
             convert_token(text, false, DType::kFloat64, reinterpret_cast<char*>(&real))
                     .value_or(Remark::kBareNonFinite) == Remark::kBareNonFinite) {
    parameter.set_double_param(real);
  } else {
    return std::nullopt;
  }
  return parameter;
}

}  // namespace

Struct read_parameters(const Message& owner, int field) {
  Struct members;
  for (const auto& entry : map_entries<const Parameter>(owner, field)) {
    members.push_back(
        {entry.key,
         {JsonText{json_text([&](JsonWriter& json) { write_parameter(json, entry.value); })}}});
  }
  return members;
}

void write_parameters(const Struct& members, Message& owner, int field, Findings& findings) {
  for (const auto& [name, node] : members) {
    const std::string text = nested_text(node);
    JsonTree tree(text);
    const JsonValue value = tree.parse(0, text.size()).value;
    if (const auto parameter = read_parameter(value)) {
      add_map_entry<Parameter>(owner, field, name) = *parameter;
    } else {
      findings.warn(Rule::kLossy, {member_path("parameters", name)},
                    "a gRPC parameter is a string, a number or a bool, so " + value.describe() +
                        " is dropped");
    }
  }
}

ParameterIndex::ParameterIndex(const Document& document, Findings& findings) {
  for (const Field& field : document.fields) {
    const auto* const node = std::get_if<Node>(&field.value);
    if (node == nullptr || node->is<Empty>()) continue;
    if (!node->is<Struct>()) {
      findings.warn(
          Rule::kLossy, {field.label()},
          "the protocol's parameters have names, so " + quote(nested_text(*node)) + " is dropped");
      continue;
    }
    check_nested(*node, field.label());
    // A reader would look for the values elsewhere, or take a repeated key for a fault.
    std::set<std::string_view> seen = {kBinarySize};
    if (field.kind == FieldKind::kTensorParameters) seen.insert(kSharedMemory);
    Struct kept;
    for (const Member& member : *node->get<Struct>()) {
      if (seen.insert(member.name).second) {
        kept.push_back(member);
      } else {
        findings.warn(Rule::kLossy, {member_path(field.label(), member.name)},
                      "the parameter is repeated or reserved, and is dropped");
      }
    }
    parameters_[{field.kind, field.name}] = {std::move(kept)};
  }
}

const Node* ParameterIndex::find(FieldKind kind, std::string_view name) const {
  const auto found = parameters_.find({kind, std::string(name)});
  return found == parameters_.end() ? nullptr : &found->second;
}

}  // namespace tenvert::oip
