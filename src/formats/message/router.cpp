#include "formats/message/router.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/reflection.h"
#include "formats/message/json_values.h"
#include "formats/message/reader.h"

namespace tenvert::message {
namespace {

// The empty items that may be made so that later ones keep their positions.
constexpr size_t kMostFilledItems = size_t{1} << 20;

// The length of the name that a path starts with.
size_t first_name_length(std::string_view path) {
  return std::min(path.find_first_of(".[", path.starts_with('[') ? path.find(']') : 0),
                  path.size());
}

const FieldDescriptor* field_called(const Descriptor& type, std::string_view name) {
  if (const FieldDescriptor* const field = type.FindFieldByName(std::string(name))) return field;
  return find_field(type, name);
}

const FieldDescriptor& take_field(const Descriptor& type, std::string_view& rest, const Path& at) {
  const std::string_view name = rest.substr(0, first_name_length(rest));
  const FieldDescriptor* const field = field_called(type, name);
  if (field == nullptr) {
    refuse(Rule::kUnknownField, {at},
           fmt::format("{} has no field {}", type.full_name(), quote(name.empty() ? rest : name)),
           suggest(name, field_names(type, true), "its fields are"));
  }
  rest.remove_prefix(name.size());
  return *field;
}

size_t take_index(const FieldDescriptor& list, std::string_view& rest, const Path& at) {
  const size_t end = rest.find(']');
  const auto index = rest.starts_with('[') && end != std::string_view::npos
                         ? to_integer<uint64_t>(rest.substr(1, end - 1))
                         : std::nullopt;
  if (list.message_type() == nullptr)
    refuse(Rule::kValueType, {at}, list.name() + " is a list of values, which is given as a whole");
  if (!index) {
    refuse(Rule::kValueType, {at}, list.name() + " is a list of messages",
           fmt::format("name an item, as in {}[0]", list.name()));
  }
  rest.remove_prefix(end + 1);
  return *index;
}

// A key may have dots in it, so it ends only where the rest can be a path within its value.
std::string take_key(const FieldDescriptor& map, std::string_view& rest, const Path& at) {
  if (const size_t end = rest.find("\"]", 2);
      rest.starts_with("[\"") && end != std::string_view::npos)
    return std::string(std::exchange(rest, rest.substr(end + 2)).substr(2, end - 2));
  const Descriptor* const value = map.message_type()->map_value()->message_type();
  if (value == nullptr) return std::string(std::exchange(rest, {}));
  size_t end = rest.find_first_of(".[");
  for (; end != std::string_view::npos && json_type_of(*value) == JsonType::kNone;
       end = rest.find_first_of(".[", end + 1)) {
    const std::string_view name = rest.substr(end + 1, first_name_length(rest.substr(end + 1)));
    if (rest[end] != '.') continue;
    if (field_called(*value, name) != nullptr) break;
    if (const auto meant = nearest(name, field_names(*value, true))) {
      refuse(Rule::kUnknownField, {at},
             fmt::format("{} has no field {}", value->full_name(), quote(name)),
             Hint("did you mean {}? For a key with a dot in it, write {}", quote(*meant),
                  ShellWord{fmt::format("{}[\"{}\"]", map.name(), rest)}));
    }
  }
  return std::string(std::exchange(rest, rest.substr(std::min(end, rest.size()))).substr(0, end));
}

struct NotThere : std::exception {};

}  // namespace

Slot Router::find(Message& from, std::string_view name, const Path& at) {
  Slot slot = {&from};
  size_t depth = 0;
  for (std::string_view rest = name; !rest.empty() || depth == 0; ++depth) {
    if (depth > kMaxMessageDepth)
      refuse(Rule::kLimit, {at},
             fmt::format("messages are nested more than {} deep", kMaxMessageDepth));
    if (slot.field != nullptr && !slot.field->is_repeated()) slot = {&enter(slot, at)};
    const bool is_index = rest.starts_with('[') && !rest.starts_with("[\"");
    if (slot.field == nullptr && json_type_of(*slot.message->GetDescriptor()) == JsonType::kValue) {
      slot.field =
          slot.message->GetDescriptor()->FindFieldByName(is_index ? "list_value" : "struct_value");
      slot = {&enter(slot, at)};
    }
    if (slot.field == nullptr && json_type_of(*slot.message->GetDescriptor()) != JsonType::kNone)
      slot.field = slot.message->GetDescriptor()->field(0);
    if (depth > 0 && rest.starts_with('.')) rest.remove_prefix(1);

    if (slot.field == nullptr) {
      slot.field = &take_field(*slot.message->GetDescriptor(), rest, at);
    } else if (slot.field->is_map()) {
      slot = entry(slot, take_key(*slot.field, rest, at), at);
    } else {
      slot = {&item(slot, take_index(*slot.field, rest, at), at)};
    }
  }
  return slot;
}

std::optional<Slot> Router::find_existing(Message& from, std::string_view name, const Path& at) {
  only_looks_ = true;
  try {
    return find(from, name, at);
  } catch (const NotThere&) {
    return std::nullopt;
  }
}

void Router::require(bool is_there) const {
  if (only_looks_ && !is_there) throw NotThere();
}

Message& Router::enter(Slot slot, const Path& at) {
  if (slot.field->message_type() != nullptr) {
    require(slot.message->GetReflection()->HasField(*slot.message, slot.field));
    claim(slot, at);
    return inner_message(*slot.message, *slot.field);
  }
  const auto packed = payload_type(*slot.message, *slot.field, type_);
  if (!packed) {
    refuse(
        Rule::kValueType, {at},
        fmt::format("{} is a {}, and has no fields", slot.field->name(), slot.field->type_name()));
  }
  Message*& payload = payload_of_[slot.message];
  if (payload == nullptr) {
    payload = payloads_.emplace_back(slot.message, (*packed)().New()).second.get();
    merge_binary(text_at(*slot.message, *slot.field), *payload);
  }
  return *payload;
}

Message& Router::item(Slot list, size_t index, const Path& at) {
  const auto& reflection = *list.message->GetReflection();
  const auto size = static_cast<size_t>(element_count(*list.message, *list.field));
  require(index < size);
  if (index > size) {
    filled_ += std::min(index - size, kMostFilledItems + 1);
    if (filled_ > kMostFilledItems) {
      refuse(Rule::kLimit, {at},
             fmt::format("more than {} items would be left empty", with_commas(kMostFilledItems)));
    }
  }
  for (size_t count = size; count <= index; ++count) {
    Message& added = *reflection.AddMessage(list.message, list.field);
    // A Value must have a kind, and null is the first.
    if (json_type_of(*added.GetDescriptor()) == JsonType::kValue && count < index)
      put_number(added, *added.GetDescriptor()->field(0), 0);
  }
  Message& found =
      *reflection.MutableRepeatedMessage(list.message, list.field, static_cast<int>(index));
  lists_.emplace(&found, list);
  return found;
}

Router::Entries& Router::entries(Slot map) {
  const auto [known, is_new] = entries_.try_emplace({map.message, map.field});
  for (int i = 0; is_new && i < element_count(*map.message, *map.field); ++i) {
    Message* const pair =
        map.message->GetReflection()->MutableRepeatedMessage(map.message, map.field, i);
    known->second[key_text(*pair)] = pair;
  }
  return known->second;
}

Slot Router::entry(Slot map, const std::string& key, const Path& at) {
  const Descriptor& type = *map.field->message_type();
  const std::unique_ptr<Message> probe(prototype_of_field(*map.message, *map.field).New());
  put_from_text({probe.get(), type.map_key()}, key, {at});
  Message*& pair = entries(map)[key_text(*probe)];
  require(pair != nullptr);
  if (pair == nullptr) {
    pair = &inner_message(*map.message, *map.field);
    put_from_text({pair, type.map_key()}, key, {at});
  }
  lists_.emplace(pair, map);
  return {pair, type.map_value()};
}

void Router::claim(Slot slot, const Path& at) {
  const auto* const choice = slot.field->real_containing_oneof();
  if (choice == nullptr) return;
  for (const FieldDescriptor* rival : present_fields(*slot.message, attached_)) {
    // A null only kept the place of a later item.
    if (rival == slot.field || rival->containing_oneof() != choice ||
        rival->full_name() == "google.protobuf.Value.null_value")
      continue;
    const std::string path = at.text();
    const std::string rival_path =
        path.substr(0, std::min(path.rfind(slot.field->name()), path.size())) + rival->name();
    const bool is_json = json_type_of(*slot.message->GetDescriptor()) != JsonType::kNone;
    refuse(
        Rule::kDuplicateField, {at},
        fmt::format("the message holds {} or {}, but not both", rival->name(), slot.field->name()),
        is_json ? Hint("the path leads through JSON of another kind")
                : Hint("take the other out first, with {}",
                       Option{remover_, rival_path + (remover_ == Flag::kSet ? "=" : "")}));
  }
}

const Slot* Router::list_of(const Message& item) const {
  const auto found = lists_.find(&item);
  return found == lists_.end() ? nullptr : &found->second;
}

void Router::pack_payloads() {
  // A payload was entered after the one that it lies in.
  std::ranges::reverse(payloads_);
  for (const auto& [any, payload] : payloads_) {
    put_text(*any, *any->GetDescriptor()->field(1),
             emit_to_string(Draft(payload, attached_).binary(findings_)));
  }
}

}  // namespace tenvert::message
