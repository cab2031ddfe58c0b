#include "formats/common/keys.h"

#include <algorithm>

namespace tenvert {

bool has_any_key(const JsonValue& object, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(object.members(), [&](const JsonMember& member) {
    return std::ranges::find(keys, member.name()) != keys.end();
  });
}

const JsonValue* call_tensors(const JsonValue& body, Role role) {
  if (role == Role::kResponse && body.find("inputs") != nullptr) return nullptr;
  return body.find(tensors_key(role));
}

std::optional<Role> generate_role(const JsonValue& value, const ReadOptions& options) {
  if (!options.verdicts.takes(Topic::kGenerate)) return std::nullopt;
  for (const Role role : {Role::kRequest, Role::kResponse}) {
    const bool names_tensor =
        options.expected == nullptr
            ? has_any_key(value, {role == Role::kRequest ? "text_input" : "text_output"})
            : std::ranges::any_of(options.expected->usual.side(role), [&](const TensorSpec& spec) {
                return has_any_key(value, {spec.name});
              });
    if (names_tensor) return role;
  }
  return std::nullopt;
}

std::span<const JsonValue> tensor_entries(const JsonValue& tensors) {
  const auto items = tensors.is_object() ? std::span(&tensors, 1) : tensors.items();
  // Some clients nest the list twice.
  const bool is_nested =
      !items.empty() && !items[0].items().empty() && items[0].items()[0].is_object();
  return is_nested ? items[0].items() : items;
}

}  // namespace tenvert
