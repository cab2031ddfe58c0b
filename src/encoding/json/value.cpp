#include "encoding/json/value.h"

#include "base/text.h"

namespace tenvert {

const JsonValue* JsonValue::find(std::string_view key) const {
  for (const JsonMember& member : members()) {
    if (member.name() == key && !member.value.is_null()) return &member.value;
  }
  return nullptr;
}

std::string JsonValue::describe() const {
  if (is_array()) return "an array";
  if (is_object()) return "an object";
  if (is_string()) return "the string " + quote(text());
  return text().size() > 100 ? quote(text()) : std::string(text());
}

}  // namespace tenvert
