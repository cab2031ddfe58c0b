#include "formats/tensorflow/model_spec.h"

#include <algorithm>

namespace tenvert::tf {
namespace {

// The URL names the model. The server ignores these keys, and they let a body keep it.
constexpr std::array kSpecKeys = {FieldSlot{"name", Meaning::kModelName},
                                  FieldSlot{"version", Meaning::kModelVersion},
                                  FieldSlot{"version_label", Meaning::kVersionLabel}};

}  // namespace

void read_model_spec(const JsonValue& body, Document& document) {
  if (const JsonValue* const name = body.find("signature_name")) {
    document.set_field(Meaning::kSignatureName, "signature_name", read_string(*name, "signature_name"));
  }
  const JsonValue* const spec = body.find("model_spec");
  if (spec == nullptr) return;
  if (!spec->is_object()) return document.leave_behind("model_spec", compact_text(*spec));
  for (const FieldSlot& key : kSpecKeys) {
    if (const JsonValue* const value = spec->find(key.name)) {
      document.set_field(key.meaning, member_path("model_spec", key.name), value->text());
    }
  }
  for (const auto& [key, value] : spec->members()) {
    const bool is_read = value.is_scalar() && std::ranges::count(kSpecKeys, key.text(), &FieldSlot::name) > 0;
    const bool is_unset = value.is_null() || (value.is_string() && value.text().empty());
    if (!is_read && !is_unset) document.leave_behind(member_path("model_spec", key.text()), compact_text(value));
  }
}

void write_model_spec(JsonWriter& json, const Document& document) {
  const auto is_set = [&](const FieldSlot& key) { return document.field(key.meaning).has_value(); };
  if (std::ranges::any_of(kSpecKeys, is_set)) {
    json.key("model_spec").object([&] {
      for (const FieldSlot& key : kSpecKeys) write_text_member(json, key.name, document, key.meaning);
    });
  }
  write_text_member(json, "signature_name", document, Meaning::kSignatureName);
}

}  // namespace tenvert::tf
