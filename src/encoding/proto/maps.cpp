#include "encoding/proto/maps.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "encoding/proto/reflection.h"

// The successor of MutableRepeatedPtrField cannot reorder entries without copying them.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace tenvert {
namespace {

const FieldDescriptor* key_field(const Message& entry) { return entry.GetDescriptor()->field(0); }
const FieldDescriptor* value_field(const Message& entry) { return entry.GetDescriptor()->field(1); }

const std::string& string_key(const Message& entry) {
  return entry.GetReflection()->GetStringReference(entry, key_field(entry), nullptr);
}

using SortKey = std::variant<std::string_view, int64_t, uint64_t>;

SortKey sort_key(const Message& entry) {
  const FieldDescriptor& key = *key_field(entry);
  if (key.cpp_type() == FieldDescriptor::CPPTYPE_STRING) return string_key(entry);
  const uint64_t bits = number_bits(entry, key);
  if (key.cpp_type() == FieldDescriptor::CPPTYPE_UINT64) return bits;
  return static_cast<int64_t>(bits);
}

}  // namespace

std::vector<MapEntry<const Message>> message_entries(const Message& message, int field_number) {
  const FieldDescriptor* const field = message.GetDescriptor()->FindFieldByNumber(field_number);
  const auto& reflection = *message.GetReflection();
  std::vector<MapEntry<const Message>> entries;
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    const Message& entry = reflection.GetRepeatedMessage(message, field, i);
    entries.push_back(
        {string_key(entry), entry.GetReflection()->GetMessage(entry, value_field(entry))});
  }
  return entries;
}

std::vector<MapEntry<Message>> message_entries(Message& message, int field_number) {
  const FieldDescriptor* const field = message.GetDescriptor()->FindFieldByNumber(field_number);
  const auto& reflection = *message.GetReflection();
  std::vector<MapEntry<Message>> entries;
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    Message& entry = *reflection.MutableRepeatedMessage(&message, field, i);
    entries.push_back({string_key(entry), inner_message(entry, *value_field(entry))});
  }
  return entries;
}

Message& add_message_entry(Message& message, int field_number, std::string key) {
  Message& entry =
      inner_message(message, *message.GetDescriptor()->FindFieldByNumber(field_number));
  entry.GetReflection()->SetString(&entry, key_field(entry), std::move(key));
  return inner_message(entry, *value_field(entry));
}

std::string key_text(const Message& entry) {
  const FieldDescriptor& key = *key_field(entry);
  return key.cpp_type() == FieldDescriptor::CPPTYPE_STRING ? string_key(entry)
                                                           : number_text(entry, key);
}

std::vector<std::string> arrange_map(Message& message, const FieldDescriptor& field,
                                     MapOrder map_order) {
  auto& entries = *message.GetReflection()->MutableRepeatedPtrField<Message>(&message, &field);
  if (entries.size() < 2) return {};
  using Keyed = std::pair<SortKey, Message*>;
  std::vector<Keyed> sorted;
  sorted.reserve(static_cast<size_t>(entries.size()));
  for (Message& entry : entries) sorted.emplace_back(sort_key(entry), &entry);
  std::ranges::stable_sort(sorted, {}, &Keyed::first);
  if (map_order == MapOrder::kAsGiven &&
      std::ranges::adjacent_find(sorted, {}, &Keyed::first) == sorted.end())
    return {};
  std::vector<std::string> repeated;
  const std::span<Message*> order(entries.mutable_data(), sorted.size());
  size_t kept = 0;
  size_t dropped = sorted.size();
  for (size_t i = 0; i < sorted.size(); ++i) {
    const bool is_last = i + 1 == sorted.size() || sorted[i].first != sorted[i + 1].first;
    order[is_last ? kept++ : --dropped] = sorted[i].second;
    if (!is_last) repeated.push_back(key_text(*sorted[i].second));
  }
  entries.DeleteSubrange(static_cast<int>(kept), static_cast<int>(sorted.size() - kept));
  return repeated;
}

}  // namespace tenvert
