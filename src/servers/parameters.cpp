#include "servers/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/json/node_writer.h"

namespace tenvert {
namespace {

// A document holds each parameter as compact JSON, whose first character tells its kind.
bool is_string(std::string_view json) { return json.starts_with('"'); }
bool is_count(std::string_view json) { return to_integer<uint64_t>(json).has_value(); }
bool is_nested(std::string_view json) { return json.starts_with('[') || json.starts_with('{'); }

// Only quotes, backslashes and control characters are escaped, and each of those is one byte.
size_t string_size(std::string_view json) {
  size_t size = 0;
  for (size_t at = 1; at + 1 < json.size(); ++size)
    at += json[at] != '\\' ? 1U : json[at + 1] == 'u' ? 6U : 2U;
  return size;
}

std::string describe(std::string_view json) {
  if (is_nested(json)) return json[0] == '[' ? "an array" : "an object";
  return is_string(json) ? "the string " + quote(json.substr(1, json.size() - 2))
                         : std::string(json);
}

struct ParameterType {
  std::string_view description;
  bool (*holds)(std::string_view json);
};

constexpr ParameterType kCount = {"an integer of 0 or more", is_count};
constexpr ParameterType kFlag = {
    "true or false", [](std::string_view json) { return json == "true" || json == "false"; }};
constexpr ParameterType kWord = {"a string", is_string};
constexpr ParameterType kSequenceId = {
    "an integer of 0 or more, or a string of at most 128 bytes", [](std::string_view json) {
      return is_count(json) || (is_string(json) && string_size(json) <= 128);
    }};
constexpr ParameterType kWordOrNull = {
    "a string", [](std::string_view json) { return is_string(json) || json == "null"; }};
constexpr ParameterType kObjectOrNull = {
    "an object", [](std::string_view json) { return json.starts_with('{') || json == "null"; }};

struct Reserved {
  std::string_view server;
  EnumSet<FieldKind> owners;
  std::string_view key;
  ParameterType type;
};

constexpr EnumSet kOfRequest = {FieldKind::kParameters};
constexpr EnumSet kOfOutput = {FieldKind::kOutputParameters};
constexpr EnumSet kOfTensor = {FieldKind::kTensorParameters, FieldKind::kOutputParameters};

constexpr std::array kReservedParameters = std::to_array<Reserved>({
    {"triton", kOfRequest, "sequence_id", kSequenceId},
    {"triton", kOfRequest, "sequence_start", kFlag},
    {"triton", kOfRequest, "sequence_end", kFlag},
    {"triton", kOfRequest, "binary_data_output", kFlag},
    {"triton", kOfRequest, "priority", kCount},
    {"triton", kOfRequest, "timeout", kCount},
    {"triton", kOfOutput, "binary_data", kFlag},
    {"triton", kOfOutput, "classification", kCount},
    {"triton", kOfTensor, "shared_memory_region", kWord},
    {"triton", kOfTensor, "shared_memory_offset", kCount},
    {"triton", kOfTensor, "shared_memory_byte_size", kCount},
    {"mlserver", kOfRequest | kOfTensor, "content_type", kWordOrNull},
    {"mlserver", kOfRequest | kOfTensor, "headers", kObjectOrNull},
});

const Reserved* find_reserved(const Server& server, FieldKind owner, std::string_view key) {
  const auto* const found = std::ranges::find_if(kReservedParameters, [&](const Reserved& row) {
    return row.server == server.name && row.owners.contains(owner) && row.key == key;
  });
  return found == kReservedParameters.end() ? nullptr : found;
}

std::span<const Member> parameters_in(const Field& field) {
  const auto* const node = std::get_if<Node>(&field.value);
  const Struct* const members = node != nullptr ? node->get<Struct>() : nullptr;
  return members != nullptr ? std::span(*members) : std::span<const Member>();
}

void check_parameter(const Server& server, const Field& owner, const Member& parameter,
                     Endpoint endpoint, const Judge& judge) {
  const std::string& key = parameter.name;
  const std::string json = nested_text(parameter.node);
  const Place place = {member_path(owner.label(), key), parameter.node.offset};
  const std::string what = fmt::format("{} as the parameter {}", describe(json), quote(key));
  const bool is_of_request = owner.kind == FieldKind::kParameters;
  const bool reserves = endpoint != Endpoint::kGenerate;
  if (const Reserved* const reserved =
          reserves ? find_reserved(server, owner.kind, key) : nullptr) {
    if (!reserved->type.holds(json)) {
      judge.report(Topic::kReservedParameter, Rule::kValueType, place, what,
                   fmt::format("send {}", reserved->type.description));
    }
  } else if (is_nested(json) || json == "null") {
    judge.report(is_of_request ? Topic::kNestedParameter : Topic::kNestedTensorParameter,
                 Rule::kServerRejects, place, what,
                 "send a string, a number or a bool; JSON can go inside a string");
  }
  if (reserves && is_of_request && key.starts_with("triton_") &&
      !(endpoint == Endpoint::kGrpc && key == "triton_enable_empty_final_response")) {
    judge.report(Topic::kReservedPrefix, Rule::kServerRejects, place, "the parameter " + quote(key),
                 "names that start with triton_ are reserved; rename or remove it");
  }
  if (owner.kind == FieldKind::kOutputParameters && json != "false" &&
      (key == "classification" || key == "binary_data") &&
      !parameter_text(owner, "shared_memory_region").empty()) {
    judge.report(Topic::kSharedOutput, Rule::kServerRejects, place,
                 key + " for an output in shared memory", "remove it, or shared_memory_region");
  }
}

// REST ignores a size or an offset without a region, and takes a missing size for 0 bytes.
void check_region(const Field& owner, Endpoint endpoint, const Judge& judge) {
  const auto require = [&](std::string_view given, std::string_view needed) {
    const auto members = parameters_in(owner);
    const auto found = std::ranges::find(members, given, &Member::name);
    if (found == members.end() || !parameter_text(owner, needed).empty()) return;
    judge.report(Topic::kIncompleteRegion, Rule::kServerRejects,
                 {member_path(owner.label(), given), found->node.offset},
                 fmt::format("{} without {}", given, needed),
                 fmt::format("add the parameter {}", needed));
  };
  require("shared_memory_region", "shared_memory_byte_size");
  if (endpoint != Endpoint::kGrpc) return;
  require("shared_memory_byte_size", "shared_memory_region");
  require("shared_memory_offset", "shared_memory_region");
}

}  // namespace

void check_parameters(const Server& server, const Document& request, Endpoint endpoint,
                      Findings& findings) {
  const Judge judge = server.judge(findings);
  for (const Field& field : request.fields) {
    for (const Member& parameter : parameters_in(field))
      check_parameter(server, field, parameter, endpoint, judge);
    if (kOfTensor.contains(field.kind)) check_region(field, endpoint, judge);
  }
}

bool is_reserved(const Server& server, FieldKind owner, std::string_view key) {
  return find_reserved(server, owner, key) != nullptr;
}

std::string parameter_text(const Field& parameters, std::string_view key) {
  const auto members = parameters_in(parameters);
  const auto found = std::ranges::find(members, key, &Member::name);
  return found != members.end() ? nested_text(found->node) : "";
}

std::string request_parameter(const Document& request, std::string_view key) {
  const auto field = std::ranges::find(request.fields, FieldKind::kParameters, &Field::kind);
  return field != request.fields.end() ? parameter_text(*field, key) : "";
}

}  // namespace tenvert
