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

// Clears one field, or the whole message if no field is given.
void clear(Message& message, const FieldDescriptor* field, Attachments& attached) {
  for (const FieldDescriptor* present : present_fields(message, attached)) {
    if (field != nullptr && present != field) continue;
    if (present->message_type() != nullptr) clear_within(message, *present, attached);
    message.GetReflection()->ClearField(&message, present);
  }
  // An empty attachment is not present, but it would hide what is set later.
  attached.remove(message, field);
}

// The value of a map goes with its key.
void unset(Slot slot, const Router& router, Attachments& attached) {
  clear(*slot.message, slot.field, attached);
  const Slot* const map = router.list_of(*slot.message);
  if (map == nullptr || !map->field->is_map()) return;
  const auto& reflection = *map->message->GetReflection();
  for (int i = 0, count = element_count(*map->message, *map->field); i + 1 < count; ++i) {
    if (&reflection.GetRepeatedMessage(*map->message, map->field, i) == slot.message)
      reflection.SwapElements(map->message, map->field, i, i + 1);
  }
  reflection.RemoveLast(map->message, map->field);
}

bool takes_json(Slot slot) {
  return slot.field == nullptr || slot.field->message_type() != nullptr;
}

}  // namespace

void set_fields(const Catalog& catalog, const MessageType& type, const Document& document,
                const WriteContext& context, Draft& draft) {
  Attachments& attached = draft.attached();
  std::set<std::pair<const Message*, const FieldDescriptor*>> lists;
  const auto assign = [&](Slot slot, Router& router, const Field& assigned) {
    const bool is_list = slot.field != nullptr && slot.field->is_repeated();
    if (is_list && takes_json(slot)) {
      refuse(Rule::kValueType, {}, slot.field->name() + " holds several values",
             fmt::format("name one, as in {}{}", assigned.name,
                         slot.field->is_map() ? ".KEY" : "[0]"));
    }
    // The first --set for a list replaces what the input had, and later ones add to the list.
    if (!is_list || lists.emplace(slot.message, slot.field).second)
      clear(*slot.message, slot.field, attached);
    if (takes_json(slot))
      return set_message(slot.field == nullptr ? *slot.message : router.enter(slot, assigned.name),
                         type, assigned.text(), attached);
    router.claim(slot, assigned.name);
    put_from_text(slot, assigned.text(), {});
  };

  bool touches_tensor = false;
  for (const Field& assigned : document.fields) {
    if (assigned.kind != FieldKind::kAssigned) continue;
    try {
      Router router(type, attached, Flag::kSet, context.findings);
      const bool clears = assigned.text().empty();
      auto& root = draft.as<Message>();
      const auto slot = clears ? router.find_existing(root, assigned.name, assigned.name)
                               : router.find(root, assigned.name, assigned.name);
      if (!slot) continue;
      touches_tensor =
          touches_tensor || takes_json(*slot) || catalog.is_part_of_tensor(*slot->field);
      clears ? unset(*slot, router, attached) : assign(*slot, router, assigned);
      router.pack_payloads();
    } catch (const DataError& error) {
      throw UsageError(fmt::format("--set {}: {}", assigned.name, error.what()),
                       error.finding.help);
    }
  }
  if (touches_tensor) check_draft(catalog, type, draft, context.findings);
}

}  // namespace tenvert::message
