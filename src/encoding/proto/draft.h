#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "encoding/proto/attachments.h"
#include "encoding/proto/message_type.h"
#include "encoding/proto/rope.h"
#include "findings/finding.h"

namespace tenvert {

class JsonWriter;

// A message to be written, whose bulky fields are still tensors. Every encoding is streamed
// straight from them.
class Draft {
 public:
  explicit Draft(std::shared_ptr<Message> message, Attachments attached = {})
      : message_(std::move(message)), attached_(std::move(attached)) {}

  template <class Concrete>
  Concrete& as() {
    return static_cast<Concrete&>(*message_);
  }

  // `message` is the draft's own, or lies within it.
  void attach(const Message& message, int field_number, Tensor values) {
    attached_.add(message, field_number, std::move(values));
  }

  Attachments& attached() { return attached_; }

  bool is_empty() const;

  // Each encoder makes its checks now, and leaves the writing for later.
  Rope binary(Findings& findings) &&;
  Emitter text(Findings& findings) &&;
  std::function<void(JsonWriter&)> json(Findings& findings) &&;

 private:
  std::shared_ptr<Message> message_;
  Attachments attached_;
};

// The binary form of a message as it stands, without its unknown fields.
std::string known_fields_as_binary(const Message& message);

// The text of a binary message that was made here, a record at a time.
Emitter binary_as_text(const Rope& message, const MessageType& type);

// Refuses a message that protobuf cannot hold.
void check_proto_size(size_t size);
// Refuses an input that protobuf cannot hold. No option makes an input smaller.
void check_input_proto_size(size_t size);

}  // namespace tenvert
