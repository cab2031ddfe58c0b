#include "servers/oip_json.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tenvert {

void OipJson::refuse_value(const JsonValue& value, const Path& path, std::string_view wanted,
                           Rule rule) const {
  checker_.refuse({rule,
                   {path, value.offset()},
                   fmt::format("{} as {}", value.describe(), path.empty() ? "a body" : path),
                   fmt::format("send {}", wanted)});
}

const JsonValue& OipJson::required(const JsonValue& object, std::string_view key,
                                   const Path& path) const {
  if (!object.is_object()) refuse_value(object, path, "an object with " + quote(key));
  if (const JsonValue* const value = checker_.find_member(object, key)) return *value;
  checker_.refuse(
      {Rule::kMissingField, {path, object.offset()}, "an object without " + quote(key), "add it"});
}

const JsonValue* OipJson::optional(const JsonValue& object, std::string_view key,
                                   const Path& path) const {
  const JsonValue* const value = checker_.find_member(object, key);
  if (value == nullptr || !value->is_null()) return value;
  checker_.report(Topic::kNullField, {Rule::kServerRejects,
                                      {member_path(path, key), value->offset()},
                                      "null as " + quote(key),
                                      "leave the key out"});
  return nullptr;
}

std::string OipJson::text(const JsonValue& value, const Path& path) const {
  if (!value.is_string()) refuse_value(value, path, "a string");
  return std::string(value.text());
}

std::span<const JsonValue> OipJson::array(const JsonValue& value, const Path& path) const {
  if (!value.is_array()) refuse_value(value, path, "an array");
  return tree_.expand(value).items();
}

JsonValue OipJson::parameters_of(const JsonValue& object, ParameterOwner owner,
                                 const Path& path) const {
  const JsonValue* const parameters = optional(object, "parameters", path);
  if (parameters == nullptr) return {JsonKind::kObject, object.offset(), nullptr, 0};
  const Path own_path = member_path(path, "parameters");
  if (!parameters->is_object()) refuse_value(*parameters, own_path, "an object");
  if (role_ == Role::kRequest) check_parameters(checker_, *parameters, owner, own_path, false);
  return *parameters;
}

}  // namespace tenvert
