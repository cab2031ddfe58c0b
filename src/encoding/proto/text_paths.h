#pragma once

#include "base/bytes.h"
#include "encoding/proto/message_type.h"
#include "findings/finding.h"

namespace tenvert {

// Gives a finding about protobuf text its whole path, from its offset. A path that the finding
// already has starts in the innermost known field there. The search is slow, so call it only for a
// fault.
Finding with_whole_path(Finding finding, Bytes text, const MessageType& type);

}  // namespace tenvert
