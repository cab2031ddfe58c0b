// Puts values into any message. Each function sets a singular field, or adds to a repeated field.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "encoding/proto/attachments.h"
#include "encoding/proto/message_type.h"

namespace tenvert {

// The inverse of number_bits.
void put_number(Message& message, const FieldDescriptor& field, uint64_t bits);
void put_text(Message& message, const FieldDescriptor& field, std::string text);

// How many elements the message itself has in a field that is present.
int element_count(const Message& message, const FieldDescriptor& field);
const std::string& text_at(const Message& message, const FieldDescriptor& field, int index = 0);

// Copies fields between two messages that agree in their field numbers, such as a dynamic message
// and the generated one of the same name. Values are not copied, but attached.
struct FieldCopy {
  const Attachments& from_attached;
  std::shared_ptr<const void> owner;  // keeps the source alive
  Attachments& to_attached;
  const MessageType& to_type;
  // Called for each pair of messages nested within the source and the target.
  std::function<void(const Message& from, const Message& to)> on_inner;

  // Refuses a field that `to` lacks, or has with another type.
  void field(const Message& from, const FieldDescriptor& source, Message& to) const;
  void all_fields(const Message& from, Message& to) const;
};

}  // namespace tenvert
