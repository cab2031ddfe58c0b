#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <cstdint>
#include <limits>

#include "base/text.h"
#include "encoding/json/number_writer.h"
#include "servers/parameters.h"

namespace tenvert {
namespace {

const FieldDescriptor* field_of(const Message& message, const char* name) {
  return message.GetDescriptor()->FindFieldByName(name);
}

std::string text_in(const Message& message, const char* name) {
  return message.GetReflection()->GetString(message, field_of(message, name));
}

template <class Visit>
void for_each_in(const Message& message, const char* name, const Visit& visit) {
  const auto& reflection = *message.GetReflection();
  const FieldDescriptor* const list = field_of(message, name);
  for (int i = 0; i < reflection.FieldSize(message, list); ++i)
    visit(reflection.GetRepeatedMessage(message, list, i));
}

Hint other_ways(const Field& owner, const std::string& key, const std::string& number) {
  const Hint as_text =
      owner.kind != FieldKind::kParameters
          ? Hint()
          : Hint(", as with {}",
                 Option{Flag::kSet, fmt::format(R"(parameters.{}="{}")", key, number)});
  return {"send the REST body ({}), or a string for the model to parse{}",
          Option{Flag::kOutput, "FILE.json"}, as_text};
}

void check_field(const Server& server, const Field& owner, const std::string& key,
                 const Message& value, const Judge& judge) {
  const auto& reflection = *value.GetReflection();
  const auto report = [&](Topic topic, const FieldDescriptor& field, const Hint& help) {
    judge.report(topic, Rule::kServerRejects, {member_path(owner.label(), key)},
                 fmt::format("{} for the parameter {}", std::string_view(field.name()), quote(key)),
                 help, "", "its InferParameter has no such field, so the value is lost");
  };
  if (const auto* const real = field_of(value, "double_param"); reflection.HasField(value, real))
    report(Topic::kDoubleParameter, *real,
           other_ways(owner, key, format_float(reflection.GetDouble(value, real))));
  const auto* const whole = field_of(value, "uint64_param");
  const bool is_of_request = owner.kind == FieldKind::kParameters;
  if (!reflection.HasField(value, whole) ||
      (is_of_request && !key.empty() && key == server.unsigned_parameter))
    return;
  const uint64_t number = reflection.GetUInt64(value, whole);
  const bool is_own = is_reserved(server, owner.kind, key);
  report(is_of_request || is_own ? Topic::kUnsignedParameter : Topic::kUnsignedTensorParameter,
         *whole,
         number <= uint64_t{std::numeric_limits<int64_t>::max()} ? Hint("send int64_param")
         : is_own ? Hint("send a number below 2^63, or the REST body ({})",
                         Option{Flag::kOutput, "FILE.json"})
                  : other_ways(owner, key, std::to_string(number)));
}

}  // namespace

void check_parameter_fields(const Server& server, const Message& request, Findings& findings) {
  const auto check = [&](const Message& holder, const Field& owner) {
    for_each_in(holder, "parameters", [&](const Message& pair) {
      check_field(server, owner, text_in(pair, "key"),
                  pair.GetReflection()->GetMessage(pair, field_of(pair, "value")),
                  server.judge(findings));
    });
  };
  check(request, {FieldKind::kParameters, "parameters"});
  for_each_in(request, "inputs", [&](const Message& input) {
    check(input, {FieldKind::kTensorParameters, text_in(input, "name")});
  });
  for_each_in(request, "outputs", [&](const Message& output) {
    check(output, {FieldKind::kOutputParameters, text_in(output, "name")});
  });
}

}  // namespace tenvert
