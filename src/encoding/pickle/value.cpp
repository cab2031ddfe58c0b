#include "encoding/pickle/pickle.h"

namespace tenvert::pickle {

const Value& Value::operator[](size_t index) const {
  static const Value none;
  return index < items.size() && items[index] != nullptr ? *items[index] : none;
}

const Value& Value::find(std::string_view key) const {
  // Of a repeated key, the last counts.
  for (size_t end = is(Type::kDict) ? items.size() : 0; end >= 2; end -= 2) {
    if (items[end - 2]->is_text() && items[end - 2]->text == key) return *items[end - 1];
  }
  return (*this)[items.size()];
}

std::string_view name_of(const Value& value) {
  const Value& named = value.is(Value::Type::kObject) ? value[Value::kCallable] : value;
  return named.is(Value::Type::kGlobal) ? named.text : "";
}

}  // namespace tenvert::pickle
