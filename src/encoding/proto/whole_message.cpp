#include "encoding/proto/whole_message.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>

#include <string_view>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/wire.h"

namespace tenvert {
namespace {

void check_utf8(const Message& message, const FieldDescriptor& field) {
  const auto check = [&](std::string_view text) {
    if (is_utf8(text)) return;
    refuse(Rule::kValueType, {},
           fmt::format("{} must be UTF-8, found {}", std::string_view(field.name()), quote(text)));
  };
  const auto& reflection = *message.GetReflection();
  if (!field.is_repeated()) return check(reflection.GetStringReference(message, &field, nullptr));
  for (int i = 0, count = reflection.FieldSize(message, &field); i < count; ++i)
    check(reflection.GetRepeatedStringReference(message, &field, i, nullptr));
}

void normalize_at(Message& message, size_t depth, const Attachments& attached, MapOrder order,
                  Findings& findings) {
  if (depth > kMaxMessageDepth) {
    refuse(Rule::kLimit, {}, fmt::format("messages are nested more than {} deep", kMaxMessageDepth),
           "protobuf counts a struct as two levels");
  }
  const auto& reflection = *message.GetReflection();
  const Descriptor& type = *message.GetDescriptor();
  for (int index = 0; index < type.field_count(); ++index) {
    const FieldDescriptor& field = *type.field(index);
    if (field.is_required() && !reflection.HasField(message, &field) &&
        attached.find(message, field.number()).empty()) {
      findings.error(Rule::kMissingField, {field.name()},
                     fmt::format("{} is required", std::string_view(field.full_name())));
    }
    if (field.type() == FieldDescriptor::TYPE_STRING) check_utf8(message, field);
    if (field.cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) continue;
    if (!field.is_repeated()) {
      if (reflection.HasField(message, &field))
        normalize_at(inner_message(message, field), depth + 1, attached, order, findings);
      continue;
    }
    if (reflection.FieldSize(message, &field) > 1 && field.is_map())
      arrange_map(message, field, order, findings);
    for (int i = 0, count = reflection.FieldSize(message, &field); i < count; ++i) {
      normalize_at(*reflection.MutableRepeatedMessage(&message, &field, i), depth + 1, attached,
                   order, findings);
    }
  }
}

void append_unknown_records(const Message& message, std::string& route, std::string& out) {
  const auto& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    std::string records;
    unknown.SerializeToString(&records);
    append_length_record(out, 1, route);
    append_length_record(out, 2, records);
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    uint64_t index = 0;
    for_each_inner(message, *field, [&](const Message& inner) {
      const size_t length = route.size();
      append_varint(route, static_cast<uint64_t>(field->number()));
      append_varint(route, index++);
      append_unknown_records(inner, route, out);
      route.resize(length);
    });
  }
}

}  // namespace

void normalize(Message& message, const Attachments& attached, Findings& findings, MapOrder order) {
  normalize_at(message, 0, attached, order, findings);
}

std::string unknown_records(const Message& message) {
  std::string route;
  std::string records;
  append_unknown_records(message, route, records);
  return records;
}

}  // namespace tenvert
