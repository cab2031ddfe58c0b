#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "base/bytes.h"
#include "encoding/proto/attachments.h"
#include "encoding/proto/message_type.h"
#include "findings/finding.h"
#include "tensor/shape.h"

namespace tenvert {

class JsonTree;
class JsonValue;

// A message, and what its encoding knows that the message cannot hold.
struct Decoded {
  std::shared_ptr<Message> message;
  // Values that were left where they lie, and that the message lacks.
  Attachments borrowed;
  // Where a message within it, one of its fields, or one element of that field is in the text.
  std::function<std::optional<size_t>(const Message&, const FieldDescriptor*,
                                      std::optional<size_t>)>
      locate;
  // Messages that lost a field to an earlier error. Errors caused by the loss are suppressed.
  std::unordered_set<const Message*> damaged;
  // The shape of values that were written as nested arrays.
  std::unordered_map<const Message*, Shape> nesting;
  // False if values lie in another file, on which a copy of the message must not rely.
  bool is_self_contained = true;
  bool has_unread_records = false;  // unknown fields, or the content of an opaque one
  bool snake_case = false;          // how the encoding spells fields
};

// Each decoder refuses what it cannot read at all, and reports the other faults.
Decoded decode_binary(Bytes bytes, const MessageType& type, Findings& findings);
// Like decode_binary(), but bulky fields that hold a tensor's values are borrowed.
Decoded decode_in_place(const SharedBytes& bytes, const MessageType& type, Findings& findings);
Decoded decode_text(Bytes text, const MessageType& type, Findings& findings);
// The result refers to `tree`.
Decoded decode_json(JsonTree& tree, const JsonValue& value, const MessageType& type,
                    Findings& findings);

// Adds records that are known to be valid, such as those that this program made.
void merge_binary(Bytes records, Message& message);

}  // namespace tenvert
