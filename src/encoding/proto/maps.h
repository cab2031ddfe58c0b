// libprotobuf keeps a map both as a hash table and as a list of entries, and copies all the values
// whenever code turns from one to the other. The table also loses the order and hides a repeated
// key. So maps are used only as lists: through these functions, and never a generated accessor.
#pragma once

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "encoding/proto/fwd.h"

namespace tenvert {

template <class Value>
struct MapEntry {
  const std::string& key;
  Value& value;
};

std::vector<MapEntry<const Message>> message_entries(const Message& message, int field_number);
std::vector<MapEntry<Message>> message_entries(Message& message, int field_number);
Message& add_message_entry(Message& message, int field_number, std::string key);

// The entries of a map from strings to messages, in order. Value is const for read-only use.
template <class Value>
std::vector<MapEntry<Value>> map_entries(
    std::conditional_t<std::is_const_v<Value>, const Message, Message>& message, int field_number) {
  std::vector<MapEntry<Value>> entries;
  for (const auto& [key, value] : message_entries(message, field_number))
    entries.push_back({key, static_cast<Value&>(value)});
  return entries;
}

template <class Value>
Value& add_map_entry(Message& message, int field_number, std::string key) {
  return static_cast<Value&>(add_message_entry(message, field_number, std::move(key)));
}

// A key of any type, as JSON spells it.
std::string key_text(const Message& entry);

// Sorted is protobuf's deterministic order.
enum class MapOrder { kSorted, kAsGiven };

// Keeps the last entry of equal keys, and returns the keys of the dropped entries.
std::vector<std::string> arrange_map(Message& message, const FieldDescriptor& field,
                                     MapOrder map_order);

}  // namespace tenvert
