#include "servers/parameters.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace tenvert {
namespace {

struct ParameterType {
  std::string_view description;
  bool (*holds)(const JsonValue&);
};

bool is_count(const JsonValue& value) {
  return value.kind() == JsonKind::kNumber && to_integer<uint64_t>(value.text()).has_value();
}

constexpr ParameterType kCount = {"an integer of 0 or more", is_count};
constexpr ParameterType kFlag = {
    "true or false", [](const JsonValue& value) { return value.kind() == JsonKind::kBool; }};
constexpr ParameterType kWord = {"a string",
                                 [](const JsonValue& value) { return value.is_string(); }};
constexpr ParameterType kSequenceId = {
    "an integer of 0 or more, or a string of at most 128 bytes", [](const JsonValue& value) {
      return is_count(value) || (value.is_string() && value.text().size() <= 128);
    }};
constexpr ParameterType kWordOrNull = {
    "a string", [](const JsonValue& value) { return value.is_string() || value.is_null(); }};
constexpr ParameterType kObjectOrNull = {
    "an object", [](const JsonValue& value) { return value.is_object() || value.is_null(); }};

struct Reserved {
  ServerId server;
  EnumSet<ParameterOwner> owners;
  std::string_view key;
  ParameterType type;
};

constexpr EnumSet kOfRequest = {ParameterOwner::kRequest};
constexpr EnumSet kOfInput = {ParameterOwner::kInput};
constexpr EnumSet kOfOutput = {ParameterOwner::kOutput};
constexpr EnumSet kOfTensor = kOfInput | kOfOutput;

constexpr std::array kReservedParameters = std::to_array<Reserved>({
    {ServerId::kTriton, kOfRequest, "sequence_id", kSequenceId},
    {ServerId::kTriton, kOfRequest, "sequence_start", kFlag},
    {ServerId::kTriton, kOfRequest, "sequence_end", kFlag},
    {ServerId::kTriton, kOfRequest, "binary_data_output", kFlag},
    {ServerId::kTriton, kOfRequest, "priority", kCount},
    {ServerId::kTriton, kOfRequest, "timeout", kCount},
    {ServerId::kTriton, kOfOutput, "binary_data", kFlag},
    {ServerId::kTriton, kOfOutput, "classification", kCount},
    {ServerId::kTriton, kOfTensor, "shared_memory_region", kWord},
    {ServerId::kTriton, kOfTensor, "shared_memory_offset", kCount},
    {ServerId::kTriton, kOfTensor, "shared_memory_byte_size", kCount},
    {ServerId::kMlserver, kOfRequest | kOfTensor, "content_type", kWordOrNull},
    {ServerId::kMlserver, kOfRequest | kOfTensor, "headers", kObjectOrNull},
});

const Reserved* find_reserved(ServerId server, ParameterOwner owner, std::string_view key) {
  const auto* const found = std::ranges::find_if(kReservedParameters, [&](const Reserved& row) {
    return row.server == server && row.owners.contains(owner) && row.key == key;
  });
  return found == kReservedParameters.end() ? nullptr : found;
}

void check_parameter(const ServerChecker& checker, const JsonMember& parameter,
                     ParameterOwner owner, const Place& place, bool is_grpc) {
  const std::string_view key = parameter.name();
  const JsonValue& value = parameter.value;
  const bool is_triton = checker.server.id == ServerId::kTriton;
  const std::string what = fmt::format("{} as the parameter {}", value.describe(), quote(key));
  if (const Reserved* const reserved = find_reserved(checker.server.id, owner, key)) {
    if (reserved->type.holds(value)) return;
    checker.report(Topic::kReservedParameter, {Rule::kValueType, place, what,
                                               fmt::format("send {}", reserved->type.description)});
  } else if (is_triton && owner != ParameterOwner::kRequest) {
    return;  // never read
  } else if (is_triton && key.starts_with("triton_")) {
    if (is_grpc && key == "triton_enable_empty_final_response") return;
    checker.error({Rule::kServerRejects, place, "the parameter " + quote(key),
                   "names that start with triton_ are reserved; rename or remove it"});
  } else if (!value.is_scalar() || value.is_null()) {
    checker.report(Topic::kNestedParameter,
                   {Rule::kServerRejects, place, what,
                    "send a string, a number or a bool; JSON can go inside a string"});
  }
}

}  // namespace

void check_parameters(const ServerChecker& checker, const JsonValue& parameters,
                      ParameterOwner owner, const Path& path, bool is_grpc) {
  const auto place_of = [&](std::string_view key, const JsonValue& value) {
    return Place{member_path(path, key), is_grpc ? std::nullopt : std::optional(value.offset())};
  };
  for (const JsonMember& each : parameters.members())
    check_parameter(checker, each, owner, place_of(each.name(), each.value), is_grpc);

  const JsonValue* const region = parameters.find("shared_memory_region");
  if (checker.server.id != ServerId::kTriton || owner != ParameterOwner::kOutput ||
      region == nullptr)
    return;
  for (const std::string_view key : {"classification", "binary_data"}) {
    const JsonValue* const other = parameters.find(key);
    if (other == nullptr || other->text() == "false") continue;
    checker.error({Rule::kServerRejects, place_of(key, *other),
                   fmt::format("{} for an output in shared memory", key),
                   "remove it, or shared_memory_region"});
  }
}

bool is_triton_parameter(std::string_view key) {
  return find_reserved(ServerId::kTriton, ParameterOwner::kRequest, key) != nullptr;
}

}  // namespace tenvert
