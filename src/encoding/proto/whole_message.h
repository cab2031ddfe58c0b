// Passes over a message and all that lies within it.
#pragma once

#include <string>

#include "encoding/proto/attachments.h"
#include "encoding/proto/fwd.h"
#include "encoding/proto/maps.h"
#include "findings/finding.h"

namespace tenvert {

// Arranges every map, and reports a required field that is not set. Refuses strings that are not
// UTF-8, and nesting past protobuf's limit.
void normalize(Message& message, const Attachments& attached, Findings& findings,
               MapOrder order = MapOrder::kSorted);

// Each unknown record after the route to its message. Empty if there is none. Only the binary
// encoding keeps them.
std::string unknown_records(const Message& message);

}  // namespace tenvert
