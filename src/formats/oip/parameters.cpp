#include "formats/oip/parameters.h"

#include <cmath>

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "encoding/json/number_writer.h"
#include "encoding/json/tree.h"
#include "encoding/json/writer.h"

namespace tenvert::oip {
namespace {

using pb::oip::Parameter;

void write_parameter(JsonWriter& json, const Parameter& parameter) {
  switch (parameter.choice_case()) {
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
    case Parameter::CHOICE_NOT_SET:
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

std::string parameters_to_json(const Parameters& parameters) {
  return json_text([&](JsonWriter& json) {
    json.object([&] {
      for (const auto& pair : parameters) write_parameter(json.key(pair.key()), pair.value());
    });
  });
}

void parameters_from_json(std::string_view text, Parameters& parameters, Findings& findings) {
  const auto warn = [&](const std::string& path, const JsonValue& value) {
    findings.warn(Rule::kLossy, {path, std::nullopt},
                  "a gRPC parameter is a named string, number or bool, so " + value.describe() +
                      " is dropped");
  };
  JsonTree tree(text);
  const JsonValue object = tree.parse(0, text.size()).value;
  if (!object.is_object()) warn("parameters", object);
  for (const JsonMember& member : object.members()) {
    if (member.value.is_null()) continue;
    if (const auto parameter = read_parameter(member.value)) {
      pb::oip::ParameterPair& pair = *parameters.Add();
      pair.set_key(std::string(member.name()));
      *pair.mutable_value() = *parameter;
    } else {
      warn(member_path("parameters", member.name()), member.value);
    }
  }
}

}  // namespace tenvert::oip
