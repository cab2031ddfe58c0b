// Walks a message and all the messages nested in it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "encoding/proto/attachments.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/fwd.h"
#include "encoding/proto/maps.h"
#include "findings/finding.h"

namespace tenvert {

struct Normalizing {
  MapOrder order = MapOrder::kSorted;
  // Whether a repeated key, or a string that is not UTF-8, is reported with its whole path.
  bool has_whole_paths = false;
  // Where the message is in the text that it was read from.
  const Decoded* source = nullptr;
  // Where the payload of an Any lies within the outermost message.
  Path path;
  size_t depth = 0;
  // Sees each message of a well-known type, and its depth.
  std::function<void(const Message&, const std::function<Path()>&, size_t)> check_well_known;
};

// Arranges every map, and reports a required field that is not set. Refuses strings that are not
// UTF-8, and nesting past protobuf's limit.
void normalize(Message& message, const Attachments& attached, Findings& findings,
               const Normalizing& how = {});

// Lists each unknown record after the route to its message; empty if there are none. Only the
// binary encoding keeps unknown records.
std::string unknown_records(const Message& message);

Finding nested_too_deep(const Place& place, Hint help = {});
Finding missing_required(const FieldDescriptor& field, const Path& parent,
                         std::optional<size_t> offset);

}  // namespace tenvert
