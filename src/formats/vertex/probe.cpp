#include "formats/vertex/probe.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/common/keys.h"

namespace tenvert::vertex {
namespace {

// A misspelt key counts too, so that it gets a suggestion and is not read as a feature.
bool is_value_key(std::string_view key) {
  constexpr std::array kStems = std::to_array<std::string_view>(
      {"boolval", "stringval", "bytesval", "floatval", "doubleval", "intval", "int64val", "uintval",
       "uint64val", "listval", "structval", "tensorval"});
  std::string plain = lowercase(key);
  std::erase(plain, '_');
  if (plain.ends_with("vals")) plain.pop_back();
  const bool is_own_word = key.ends_with("Val") || key.ends_with("_val");
  return std::ranges::find(kStems, plain) != kStems.end() ||
         (is_own_word && plain.size() > 6 && nearest(plain, kStems));
}

bool has_tensor_keys(const JsonValue& object) {
  return std::ranges::any_of(object.members(), [](const JsonMember& member) {
    return (member.name() == "dtype" && member.value.is_scalar()) || is_value_key(member.name());
  });
}

bool has_tensor_parameters(const JsonValue& body) {
  const JsonValue* const parameters = body.find("parameters");
  return parameters != nullptr && has_tensor_keys(*parameters);
}

bool is_at_most_a_shape(const JsonValue& item) {
  return item.is_object() && item.members().size() == (has_any_key(item, {"shape"}) ? 1 : 0);
}

}  // namespace

bool probe_tensor(const JsonValue& value) { return !is_call(value) && has_tensor_keys(value); }

bool probe_call(const JsonValue& body, Role role) {
  const bool has_endpoint = has_any_key(body, {"endpoint"});
  const JsonValue* const tensors = call_tensors(body, role);
  if (tensors == nullptr) {
    return !is_call(body) && has_endpoint == (role == Role::kRequest) &&
           (has_tensor_parameters(body) || (has_endpoint && body.members().size() == 1));
  }
  const auto entries = tensor_entries(*tensors);
  if (has_endpoint || std::ranges::any_of(entries, has_tensor_keys)) return true;
  if (tensors->kind() != JsonKind::kArray) return false;
  return entries.empty() ? has_tensor_parameters(body)
                         : std::ranges::all_of(entries, is_at_most_a_shape);
}

}  // namespace tenvert::vertex
