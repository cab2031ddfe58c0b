#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "encoding/proto/attachments.h"
#include "encoding/proto/message_type.h"
#include "findings/finding.h"

namespace tenvert::message {

// A field of a message, or with no field the message itself.
struct Slot {
  Message* message;
  const FieldDescriptor* field = nullptr;
};

// Finds the place of a path in a message, and makes what lies on the way. Each method refuses a
// path that leads nowhere; `at` is for that finding.
class Router {
 public:
  Router(const MessageType& type, const Attachments& attached, Findings& findings)
      : type_(type), attached_(attached), findings_(findings) {}

  // `name` is a field's name, or a path such as items[0].embedding or feeds.x.
  Slot find(Message& from, std::string_view name, const Path& at);
  // The message in a singular field, or in the value of an Any.
  Message& enter(Slot slot, const Path& at);
  Message& item(Slot list, size_t index, const Path& at);
  // The value of a map's entry.
  Slot entry(Slot map, const std::string& key, const Path& at);
  // Refuses a field whose oneof has another field set.
  void claim(Slot slot, const Path& at);

  // The list that a message is an item of, if it was reached through `item`.
  const Slot* list_of(const Message& item) const;
  // Puts the messages that were entered within an Any back into it.
  void pack_payloads();

 private:
  using Entries = std::unordered_map<std::string, Message*>;

  Entries& entries(Slot map);
  std::string take_key(Slot map, std::string_view& rest);

  const MessageType& type_;
  const Attachments& attached_;
  Findings& findings_;
  std::map<std::pair<const Message*, const FieldDescriptor*>, Entries> entries_;
  std::unordered_map<const Message*, Slot> lists_;
  std::vector<std::pair<Message*, std::shared_ptr<Message>>> payloads_;
  std::unordered_map<const Message*, Message*> payload_of_;
  size_t filled_ = 0;
};

// Sets a singular field that is no message, or adds to a list of such, from its text.
void put_from_text(Slot slot, std::string_view text, const Place& place);

}  // namespace tenvert::message
