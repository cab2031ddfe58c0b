#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "encoding/proto/attachments.h"
#include "encoding/proto/message_type.h"
#include "findings/finding.h"
#include "formats/message/field_writer.h"

namespace tenvert::message {

// Finds the place of a path in a message, and makes what lies on the way. Each method refuses a
// path that leads nowhere; `at` is for that finding.
class Router {
 public:
  // `remover` is the option that takes a field out of the way.
  Router(const MessageType& type, const Attachments& attached, Flag remover, Findings& findings)
      : type_(type), remover_(remover), attached_(attached), findings_(findings) {}

  // `name` is a field's name, or a path such as items[0].embedding, feeds.x or feeds["a.b"].
  Slot find(Message& from, std::string_view name, const Path& at);
  // Like find(), but creates nothing. Empty if there is nothing at the path.
  std::optional<Slot> find_existing(Message& from, std::string_view name, const Path& at);
  // The message in a singular field, or in the value of an Any.
  Message& enter(Slot slot, const Path& at);
  Message& item(Slot list, size_t index, const Path& at);
  // The value of a map's entry.
  Slot entry(Slot map, const std::string& key, const Path& at);
  // Refuses a field whose oneof has another field set.
  void claim(Slot slot, const Path& at);

  // The list or the map that a message lies in, if it was reached through `item` or `entry`.
  const Slot* list_of(const Message& item) const;
  // Puts the messages that were entered within an Any back into it.
  void pack_payloads();

 private:
  using Entries = std::unordered_map<std::string, Message*>;

  Entries& entries(Slot map);
  // Gives up `find_existing` unless the next step is there.
  void require(bool is_there) const;

  const MessageType& type_;
  const Flag remover_;
  const Attachments& attached_;
  Findings& findings_;
  std::map<std::pair<const Message*, const FieldDescriptor*>, Entries> entries_;
  std::unordered_map<const Message*, Slot> lists_;
  std::vector<std::pair<Message*, std::shared_ptr<Message>>> payloads_;
  std::unordered_map<const Message*, Message*> payload_of_;
  size_t filled_ = 0;
  bool only_looks_ = false;
};

}  // namespace tenvert::message
