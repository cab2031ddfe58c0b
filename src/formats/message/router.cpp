#include "formats/message/router.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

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

template <class T>
std::optional<uint64_t> parse_bits(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  if constexpr (std::is_integral_v<T>) return static_cast<uint64_t>(number);
  uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof number);
  return bits;
}

std::optional<uint64_t> parse_number(DType dtype, std::string_view text) {
  switch (dtype) {
    case DType::kBool:
      return text == "true" || text == "false" ? std::optional<uint64_t>(text == "true")
                                               : std::nullopt;
    case DType::kFloat32:
      return parse_bits<float>(text);
    case DType::kFloat64:
      return parse_bits<double>(text);
    case DType::kInt64:
      return parse_bits<int64_t>(text);
    case DType::kUint32:
      return parse_bits<uint32_t>(text);
    case DType::kUint64:
      return parse_bits<uint64_t>(text);
    default:
      return parse_bits<int32_t>(text);
  }
}

}  // namespace

void put_from_text(Slot slot, std::string_view text, const Place& place) {
  const FieldDescriptor& field = *slot.field;
  const DType dtype = dtype_of_field(field);
  if (is_text(dtype)) return put_text(*slot.message, field, std::string(text));
  auto bits = parse_number(dtype, text);
  if (const auto* const type = field.enum_type()) {
    if (const auto* const named = type->FindValueByName(std::string(text))) bits = named->number();
    if (!bits || (has_closed_enum(field) && !enum_name(field, static_cast<int>(*bits))))
      throw DataError(unknown_enum_value(place, text, field));
  }
  if (!bits) {
    refuse(Rule::kValueType, place, fmt::format("{} is no {}", quote(text), name_of(dtype)),
           dtype == DType::kBool ? "write true or false" : "it runs from " + describe_range(dtype));
  }
  put_number(*slot.message, field, *bits);
}

Slot Router::find(Message& from, std::string_view name, const Path& at) {
  Slot slot = {&from};
  size_t depth = 0;
  for (std::string_view rest = name; !rest.empty() || depth == 0; ++depth) {
    if (depth > kMaxMessageDepth)
      refuse(Rule::kLimit, {at},
             fmt::format("messages are nested more than {} deep", kMaxMessageDepth));
    if (slot.field != nullptr && !slot.field->is_repeated()) slot = {&enter(slot, at)};
    const bool is_index = rest.starts_with('[');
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
      slot = entry(slot, take_key(slot, rest), at);
    } else {
      slot = {&item(slot, take_index(*slot.field, rest, at), at)};
    }
  }
  return slot;
}

// A key may have dots in it, so it ends only where the rest can be a path within its value.
std::string Router::take_key(Slot map, std::string_view& rest) {
  const Descriptor* const value = map.field->message_type()->map_value()->message_type();
  size_t end = rest.find_first_of(".[");
  for (; value != nullptr && end != std::string_view::npos;
       end = rest.find_first_of(".[", end + 1)) {
    const std::string_view after = rest.substr(end + 1);
    if (json_type_of(*value) != JsonType::kNone ||
        (rest[end] == '.' &&
         field_called(*value, after.substr(0, first_name_length(after))) != nullptr))
      break;
  }
  const std::string_view key = rest.substr(0, value != nullptr ? end : rest.size());
  rest.remove_prefix(key.size());
  return std::string(key);
}

Message& Router::enter(Slot slot, const Path& at) {
  if (slot.field->message_type() != nullptr) {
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
  if (pair == nullptr) {
    pair = &inner_message(*map.message, *map.field);
    put_from_text({pair, type.map_key()}, key, {at});
  }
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
    refuse(
        Rule::kDuplicateField, {at},
        fmt::format("the message holds {} or {}, but not both", rival->name(), slot.field->name()),
        Hint("keep one of them, or clear the other first, as in {}",
             Option{Flag::kSet, rival->name() + "="}));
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
