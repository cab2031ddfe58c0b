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

std::span<const JsonValue> tensor_entries(const JsonValue& tensors) {
  const auto items = tensors.is_object() ? std::span(&tensors, 1) : tensors.items();
  // Some clients nest the list twice.
  const bool is_nested =
      !items.empty() && !items[0].items().empty() && items[0].items()[0].is_object();
  return is_nested ? items[0].items() : items;
}

}  // namespace tenvert
