#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/function_ref.h"
#include "encoding/proto/fwd.h"

namespace tenvert {

// What a field is to its schema, which a descriptor does not say.
enum class FieldUse : uint8_t {
  kPlain,
  kDtype,
  kShape,
  kValues,   // a tensor's values. They may be left out of the message: ask a MessageView for them
  kItems,    // a list or map of tensors, whose own name is no step in a path
  kOpaque,   // a message that is passed on, and never looked into
  kSkipped,  // treated as unknown, so that a model's weights are not copied with its signature
};

inline FieldUse plain_use(const FieldDescriptor& /*field*/) { return FieldUse::kPlain; }

// Models hold far more than their signature, and are read with kSkip.
enum class UnknownFields { kReport, kSkip };

// A JSON key that some client adds to every message. It is a warning, and not an error.
struct ClientKey {
  std::string_view name;
  std::string_view client;
};

// A generated or dynamic message, with all that its schema says beyond the descriptor.
struct MessageType {
  FunctionRef<const Message&()> prototype;
  // Also called for the fields of every nested message.
  FunctionRef<FieldUse(const FieldDescriptor&)> use_of = plain_use;
  UnknownFields unknown = UnknownFields::kReport;
  std::span<const ClientKey> client_keys;
  // Paths in findings spell a field as its .proto file does, and not as JSON does.
  bool paths_use_proto_names = false;
  // In JSON, only null leaves a field unset. Clients of the built-in schemas also write "", {} or
  // [].
  bool strict_json = false;
  // For the payload of an Any: the outermost message, whose pool knows the types of further
  // payloads.
  const Message* host = nullptr;

  const Descriptor& descriptor() const;
  const Message& outermost() const { return host != nullptr ? *host : prototype(); }
};

// The prototype of a generated message.
template <class Concrete>
const Message& prototype_of() {
  return Concrete::default_instance();
}

}  // namespace tenvert
