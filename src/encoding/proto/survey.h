#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "encoding/proto/fwd.h"
#include "encoding/proto/message_type.h"
#include "encoding/proto/wire.h"
#include "findings/finding.h"

namespace tenvert {

// How well some bytes fit a schema, judged by wire structure alone. libprotobuf would parse nearly
// anything, and would not say why it failed.
struct WireSurvey {
  size_t known = 0;
  size_t unknown = 0;  // unknown fields, and wrong wire types
  size_t corrupt = 0;  // payloads that are not what their field holds
  // What else the schema's own writers never do, such as an empty packed run or a bool of 2.
  size_t anomalies = 0;
  size_t odd_enums = 0;         // numbers that their enum lacks
  size_t opaque = 0;            // fields that were not looked into
  std::vector<int> top_fields;  // the numbers of the outermost message's fields
  bool states_type = false;     // some message has both a dtype and a shape
  bool has_values = false;
  bool has_maps = false;

  std::vector<Finding> unknown_fields;  // the first few
  std::optional<Finding> fault;         // why the bytes cannot be parsed
};

// The first few thousand records are enough to tell schemas apart.
enum class Coverage { kAll, kSample };
WireSurvey survey_wire(Bytes bytes, const MessageType& type, Coverage coverage = Coverage::kAll);

// The wire type of a single value of the field. A packed run is a length record instead.
WireType wire_type_of(const FieldDescriptor& field);
bool is_zigzag(const FieldDescriptor& field);

// The field that a record belongs to; null if it is unknown or has the wrong wire type.
const FieldDescriptor* field_of(const WireRecord& record, const Descriptor& type);

// Why a reader stopped before the end of a message.
Finding broken_message(const WireReader& reader, bool outermost);

// The same message with only the fields that `type` declares, at every depth. What is left out,
// such as a model's weights, is never touched.
std::string without_unknown_fields(Bytes bytes, const MessageType& type);

// For a reader that would have to merge the parts of a message, as protobuf does.
inline Finding split_message(const std::string& field) {
  return {Rule::kDuplicateField,
          Severity::kError,
          {},
          field + " is a message in several parts",
          "write each message once; two files may have been joined"};
}

}  // namespace tenvert
