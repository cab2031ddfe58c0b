// google.protobuf.Any: the binary form of another message, beside a URL that ends in its type's
// name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "encoding/proto/attachments.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/message_type.h"
#include "findings/finding.h"

namespace tenvert {

class PayloadType {
 public:
  // Looks in the pool of the outermost message, and then among the well-known types.
  static std::optional<PayloadType> find(const Message& outermost, std::string_view url);

  const Message& operator()() const { return *prototype_; }
  // This object must outlive the result.
  MessageType type() const;

 private:
  PayloadType(const Message& prototype, const Message& outermost)
      : prototype_(&prototype), outermost_(&outermost) {}

  const Message* prototype_;
  const Message* outermost_;
};

Finding unknown_payload_type(std::string_view url, const Place& place);

const std::string& type_url(const Message& any);
// The payload, which refers to `any`. Refuses an unknown type, and bytes that are not of the type.
Decoded unpack_any(const Message& any, const Attachments& attached, const Message& outermost,
                   Findings& findings);
// The value of an Any, for a payload that a reader has checked.
std::string pack_payload(Decoded payload);

}  // namespace tenvert
