#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <set>

#include "base/text.h"
#include "base/usage_error.h"
#include "encoding/json/tree.h"
#include "encoding/json/writer.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/reflection.h"
#include "formats/message/router.h"
#include "formats/message/writer.h"

namespace tenvert::message {
namespace {

// A message is given as its JSON. A Timestamp and its like are strings, whose quotes may be left
// out.
void set_message(Message& message, MessageType type, std::string_view text, Attachments& attached) {
  const auto prototype = [&]() -> const Message& { return message; };
  type.host = &type.outermost();
  type.prototype = prototype;
  const auto is_json = [&] {
    size_t end = 0;
    return Findings().attempt([&] { end = JsonTree(text).parse(0, text.size()).end; }) &&
           end == text.size();
  };
  const bool is_as_typed = text.starts_with('{') || text.starts_with('[') || is_json();
  const auto json =
      SharedBytes::own(is_as_typed ? std::string(text)
                                   : json_text([&](JsonWriter& writer) { writer.string(text); }));
  JsonTree tree(json.view);
  Findings faults;
  const auto [value, end] = tree.parse(0, json.view.size());
  if (!trim(json.view.substr(end)).empty()) refuse(Rule::kSyntax, {}, "text follows the JSON");
  const Decoded decoded = decode_json(tree, value, type, faults);
  tree.check_unread(faults);
  if (!faults.all().empty()) throw DataError(faults.all()[0]);
  FieldCopy{decoded.borrowed, decoded.message, attached, type}.all_fields(*decoded.message,
                                                                          message);
}

void clear(Message& message, const FieldDescriptor* field, Attachments& attached);

// Values that are attached to a message must go with it, since its address may be used again.
void clear_within(Message& message, const FieldDescriptor& field, Attachments& attached) {
  const auto& reflection = *message.GetReflection();
  if (!field.is_repeated())
    return clear(*reflection.MutableMessage(&message, &field), nullptr, attached);
  for (int i = 0; i < element_count(message, field); ++i)
    clear(*reflection.MutableRepeatedMessage(&message, &field, i), nullptr, attached);
}

// One field, or with none the whole message.
void clear(Message& message, const FieldDescriptor* field, Attachments& attached) {
  for (const FieldDescriptor* present : present_fields(message, attached)) {
    if (field != nullptr && present != field) continue;
    if (present->message_type() != nullptr) clear_within(message, *present, attached);
    attached.remove(message, present->number());
    message.GetReflection()->ClearField(&message, present);
  }
}

}  // namespace

void set_fields(const Catalog& catalog, const MessageType& type, const Document& document,
                const WriteContext& context, Draft& draft) {
  Attachments& attached = draft.attached();
  std::set<std::pair<const Message*, const FieldDescriptor*>> lists;
  bool touches_tensor = false;
  for (const Field& assigned : document.fields) {
    if (assigned.kind != FieldKind::kAssigned) continue;
    const std::string& text = assigned.text();
    try {
      Router router(type, attached, context.findings);
      const Slot slot = router.find(draft.as<Message>(), assigned.name, assigned.name);
      const FieldDescriptor* const field = slot.field;
      if (field != nullptr && field->is_repeated() && field->message_type() != nullptr &&
          !text.empty()) {
        refuse(
            Rule::kValueType, {}, field->name() + " holds several values",
            fmt::format("name one, as in {}{}", assigned.name, field->is_map() ? ".KEY" : "[0]"));
      }
      // The first for a list replaces what the input had, and later ones add to it.
      if (field == nullptr || !field->is_repeated() || lists.emplace(slot.message, field).second ||
          text.empty())
        clear(*slot.message, field, attached);
      const bool is_message = field == nullptr || field->message_type() != nullptr;
      if (!text.empty() && is_message) {
        set_message(field == nullptr ? *slot.message : router.enter(slot, {}), type, text,
                    attached);
      } else if (!text.empty()) {
        router.claim(slot, {});
        put_from_text(slot, text, {});
      }
      router.pack_payloads();
      touches_tensor = touches_tensor || is_message || catalog.is_part_of_tensor(*field);
    } catch (const DataError& error) {
      throw UsageError(fmt::format("--set {}: {}", assigned.name, error.what()),
                       error.finding.help);
    }
  }
  if (touches_tensor) check_draft(catalog, type, draft, context.findings);
}

}  // namespace tenvert::message
