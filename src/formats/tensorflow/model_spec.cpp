#include "formats/tensorflow/model_spec.h"
#include "formats/tensorflow/tensor.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>

namespace tenvert::tf {
namespace {

// The URL names the model. The server ignores these keys, which let a body keep the model's name.
constexpr std::array kSpecKeys = {FieldSlot{"name", FieldKind::kModelName},
                                  FieldSlot{"version", FieldKind::kModelVersion},
                                  FieldSlot{"version_label", FieldKind::kVersionLabel}};

}  // namespace

FieldUse use_in_call(const FieldDescriptor& field) {
  // The .proto files declare no fields for the messages that are only passed on.
  const bool is_opaque =
      field.message_type() != nullptr && field.message_type()->field_count() == 0;
  return is_opaque ? FieldUse::kOpaque : use_of(field);
}

void read_model_spec(const JsonValue& body, Document& document, const ReadContext& context) {
  if (const JsonValue* const name = optional_member(body, "signature_name", "", context)) {
    document.set_field(FieldKind::kSignatureName, "signature_name",
                       read_name(*name, "signature_name", context));
  }
  const JsonValue* const spec = body.find("model_spec");
  if (spec == nullptr) return;
  if (!spec->is_object()) return document.add_dropped_field("model_spec", compact_text(*spec));
  for (const FieldSlot& key : kSpecKeys) {
    if (const JsonValue* const value = spec->find(key.name)) {
      document.set_field(key.kind, member_path("model_spec", key.name).text(), value->text());
    }
  }
  for (const auto& [key, value] : spec->members()) {
    const bool is_read =
        value.is_scalar() && std::ranges::count(kSpecKeys, key.text(), &FieldSlot::name) > 0;
    const bool is_unset = value.is_null() || (value.is_string() && value.text().empty());
    if (!is_read && !is_unset)
      document.add_dropped_field(member_path("model_spec", key.text()), compact_text(value));
  }
}

void write_model_spec(JsonWriter& json, const Document& document) {
  const auto is_set = [&](const FieldSlot& key) { return document.field(key.kind).has_value(); };
  if (std::ranges::any_of(kSpecKeys, is_set)) {
    json.key("model_spec").object([&] {
      for (const FieldSlot& key : kSpecKeys) write_text_member(json, key.name, document, key.kind);
    });
  }
  write_text_member(json, "signature_name", document, FieldKind::kSignatureName);
}

}  // namespace tenvert::tf
