#include "formats/common/message_io.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/whole_message.h"

namespace tenvert {
namespace {

// The fields from `type` down to a slot's value, which is inside the wrapper of an Int64Value.
std::vector<const FieldDescriptor*> route_to(const Descriptor* type, std::string_view dotted) {
  std::vector<const FieldDescriptor*> route;
  while (type != nullptr) {
    const std::string_view step = dotted.substr(0, dotted.find('.'));
    dotted.remove_prefix(std::min(step.size() + 1, dotted.size()));
    route.push_back(find_field(*type, step.empty() ? "value" : step));
    type = route.back()->message_type();
  }
  return route;
}

void read_slot(const Message* message, const FieldSlot& slot, Document& document) {
  const auto route = route_to(message->GetDescriptor(), slot.name);
  for (const FieldDescriptor* step : std::span(route).first(route.size() - 1)) {
    if (!message->GetReflection()->HasField(*message, step)) return;
    message = &message->GetReflection()->GetMessage(*message, step);
  }
  const FieldDescriptor* const field = route.back();
  const auto& reflection = *message->GetReflection();
  const auto add = [&](std::string value) {
    document.fields.push_back({slot.kind, std::string(slot.name), std::move(value)});
  };
  if (field->is_repeated()) {
    for (int i = 0; i < reflection.FieldSize(*message, field); ++i) {
      add(reflection.GetRepeatedString(*message, field, i));
    }
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT64) {
    add(std::to_string(reflection.GetInt64(*message, field)));
  } else if (reflection.HasField(*message, field)) {
    add(reflection.GetString(*message, field));
  }
}

// Setting a member of a oneof clears the one that was set.
void warn_of_rival(const Message& message, const FieldDescriptor& field, const FieldSlot& slot,
                   Findings& findings) {
  const auto* const choice = field.real_containing_oneof();
  if (choice == nullptr) return;
  const auto* const rival = message.GetReflection()->GetOneofFieldDescriptor(message, choice);
  if (rival == nullptr || rival == &field) return;
  findings.warn(Rule::kLossy, {slot.name},
                fmt::format("the message holds {0} or {1} but not both, so {1} is dropped",
                            std::string_view(field.name()), std::string_view(rival->name())));
}

void write_slot(Message* message, const FieldSlot& slot, const Document& document,
                Findings& findings) {
  const auto route = route_to(message->GetDescriptor(), slot.name);
  const FieldDescriptor* const field = route.back();
  const bool is_number = field->cpp_type() == FieldDescriptor::CPPTYPE_INT64;
  auto value = document.field(slot.kind);
  if (value && is_number && !to_integer<int64_t>(*value)) {
    findings.warn(Rule::kLossy, {std::string(slot.name), std::nullopt},
                  std::string(slot.name) + " is a number, so " + quote(*value) + " is dropped");
    value.reset();
  }
  // An unset number is an absent wrapper.
  const size_t parents = route.size() - (is_number && !value ? 2 : 1);
  for (const FieldDescriptor* step : std::span(route).first(parents)) {
    if (value) warn_of_rival(*message, *step, slot, findings);
    if (!value && !message->GetReflection()->HasField(*message, step)) return;
    message = message->GetReflection()->MutableMessage(message, step);
  }
  if (value) warn_of_rival(*message, *field, slot, findings);
  const auto& reflection = *message->GetReflection();
  reflection.ClearField(message, route[parents]);
  if (!value) return;
  if (is_number) return reflection.SetInt64(message, field, to_integer<int64_t>(*value).value());
  if (!field->is_repeated()) return reflection.SetString(message, field, *value);
  for (const Field& entry : document.fields) {
    if (entry.kind == slot.kind) reflection.AddString(message, field, entry.text());
  }
}

}  // namespace

Document read_message(const Schema& schema, Decoded& decoded, const ReadContext& context) {
  Document document = schema.message->read(decoded, context);
  std::vector<Field> others = std::exchange(document.fields, {});
  for (const FieldSlot& slot : schema.slots) read_slot(decoded.message.get(), slot, document);
  std::ranges::move(others, std::back_inserter(document.fields));
  document.role = schema.role;
  if (decoded.has_unread_records) {
    if (std::string records = unknown_records(*decoded.message); !records.empty())
      document.unread.push_back(unknown_fields(SharedBytes::own(std::move(records))));
  }
  return document;
}

Unread unknown_fields(SharedBytes records) {
  return {Unread::Kind::kUnknownFields,
          "unknown fields",
          "the content of unknown fields",
          {},
          [records = std::move(records)] { return records; }};
}

void write_slots(Message& message, const Document& document, const WriteContext& context) {
  for (const FieldSlot& slot : context.schema.slots) {
    write_slot(&message, slot, document, context.findings);
  }
}

}  // namespace tenvert
