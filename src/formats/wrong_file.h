#pragma once

#include "base/bytes.h"
#include "encoding/json/value.h"

namespace tenvert {

// Each refuses with `unknown-format` what people often mistake for a tensor file, and names it.
void refuse_known_stranger(Bytes bytes);
void refuse_error_reply(const JsonValue& value);

}  // namespace tenvert
