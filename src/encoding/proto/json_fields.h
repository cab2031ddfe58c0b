#pragma once

#include <string>
#include <string_view>

#include "encoding/json/block.h"
#include "encoding/json/tree.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/message_type.h"
#include "findings/finding.h"

namespace tenvert {

// Reads ProtoJSON into the fields that are not messages.
class JsonFieldReader {
 public:
  JsonFieldReader(JsonTree& tree, const MessageType& type, Decoded& decoded, Findings& findings)
      : tree_(tree),
        type_(type),
        decoded_(decoded),
        findings_(findings),
        decoder_(tree, kProtoJsonDialect, findings) {}

  void read_single(const JsonValue& value, Message& message, const FieldDescriptor& field,
                   const Path& path);
  void read_key(const JsonValue& key, Message& entry, const Path& path);
  // The next two methods read repeated fields.
  void read_enums(const JsonValue& value, Message& message, const FieldDescriptor& field,
                  const Path& path);
  void read_values(const JsonValue& value, Message& message, const FieldDescriptor& field,
                   const Path& path);
  // Reads the number of a google.protobuf.Value, whose writer may not know that it becomes a
  // double.
  void read_value_number(const JsonValue& number, Message& value, const Path& path);

  void warn_nonstandard(const JsonValue& value, const Path& path, std::string message, Hint help);

 private:
  int read_enum(const JsonValue& value, const Message& message, const FieldDescriptor& field,
                const Path& path);
  template <class T>
  T read_number(const JsonValue& value, const Message& message, DType dtype, const Path& path);

  JsonTree& tree_;
  const MessageType& type_;
  Decoded& decoded_;
  Findings& findings_;
  const CellDecoder decoder_;
};

// Refuses with `value-type` unless `holds`.
void require_kind(bool holds, const JsonValue& value, const Path& path, std::string_view wanted);

}  // namespace tenvert
