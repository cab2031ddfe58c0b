#pragma once

#include "base/bytes.h"
#include "encoding/proto/message_type.h"
#include "findings/finding.h"

namespace tenvert {

// Gives a finding about protobuf text its whole path, from its offset. A path that it already has
// starts in the innermost known field there. This walks the text, which only a fault is worth.
Finding with_whole_path(Finding finding, Bytes text, const MessageType& type);

}  // namespace tenvert
