#pragma once

#include "encoding/proto/attachments.h"
#include "encoding/proto/fwd.h"
#include "findings/finding.h"

namespace tenvert {

// Normalizes a message that is to be written as JSON. Reports the values of well-known types that
// binary and text hold but JSON does not, such as a Timestamp in the year 10000.
void prepare_for_json(Message& message, const Attachments& attached, Findings& findings);

}  // namespace tenvert
