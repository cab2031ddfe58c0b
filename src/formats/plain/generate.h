// The bodies of Triton's /generate: an object whose keys are tensors or parameters.
#pragma once

#include "formats/schema.h"

namespace tenvert {

Document read_generate_body(Role role, JsonTree& tree, const JsonValue& body,
                            const ReadContext& context);

}  // namespace tenvert
