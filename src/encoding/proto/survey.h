#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "encoding/proto/fwd.h"
#include "encoding/proto/wire.h"
#include "findings/finding.h"

namespace tenvert {

// How well some bytes fit a schema, judged by wire structure alone. libprotobuf would parse nearly
// anything, and would not say why it failed.
struct WireSurvey {
  size_t known = 0;
  // Unknown fields, wrong wire types, and payloads that are not what their field holds.
  size_t unknown = 0;
  // What the schema's own writers never do, such as an empty packed run.
  size_t anomalies = 0;
  uint64_t top_fields = 0;  // a bit for the index of each field in the outermost message

  std::vector<Finding> unknown_fields;  // the first few
  std::optional<Finding> fault;         // why the bytes cannot be parsed
};

// The first few thousand records are enough to tell schemas apart.
enum class Coverage { kAll, kSample };
WireSurvey survey_wire(Bytes bytes, const Descriptor& type, Coverage coverage = Coverage::kAll);

// The field that a record belongs to; null if it is unknown or has the wrong wire type.
const FieldDescriptor* field_of(const WireRecord& record, const Descriptor& type);

// Why a reader stopped before the end of a message.
Finding broken_message(const WireReader& reader, bool outermost);

// The same message with only the fields that `type` declares, at every depth. What is left out,
// such as a model's weights, is never touched.
std::string without_unknown_fields(Bytes bytes, const Descriptor& type);

// For a reader that would have to merge the parts of a message, as protobuf does.
inline Finding split_message(const std::string& field) {
  return {Rule::kDuplicateField,
          Severity::kError,
          {},
          field + " is a message in several parts",
          "write each message once; two files may have been joined"};
}

}  // namespace tenvert
