#pragma once

#include "servers/body.h"

namespace tenvert {

// Reads one item of `inputs` or `outputs`, at the path `position`, into `member`, which keeps its
// name even if the rest is refused. Takes its binary data, if any, off the front of `payload`.
void read_oip_tensor(const Body& body, Role role, const JsonValue& tensor, const Path& position,
                     SharedBytes& payload, Member& member);

}  // namespace tenvert
