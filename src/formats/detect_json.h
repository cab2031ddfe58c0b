#pragma once

#include "encoding/json/value.h"
#include "formats/schema.h"

namespace tenvert {

// The schema that an object's keys name, or null.
const Schema* detect_json(const JsonValue& value);

}  // namespace tenvert
