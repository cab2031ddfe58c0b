#include "encoding/json/value.h"

#include "base/text.h"
#include "encoding/json/tree.h"

namespace tenvert {

const JsonValue* JsonValue::find(std::string_view key) const {
  for (const JsonMember& member : members()) {
    if (member.name() == key && !member.value.is_null()) return &member.value;
  }
  return nullptr;
}

std::optional<JsonValue> JsonValue::first_item() const {
  if (const LongArray* const array = long_array()) return array->tree->parse_first_item(*array);
  return items().empty() ? std::nullopt : std::optional(items()[0]);
}

std::span<const JsonValue> JsonValue::parse_items() const {
  return long_array()->tree->parse_items(*long_array());
}

std::string JsonValue::describe() const {
  if (is_array()) return "an array";
  if (is_object()) return "an object";
  if (is_string()) return "the string " + quote(text());
  return text().size() > 100 ? quote(text()) : std::string(text());
}

}  // namespace tenvert
