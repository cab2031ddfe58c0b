#pragma once

#include "formats/schema.h"

namespace tenvert::vertex {

Match probe_tensor(const JsonValue& value);
Match probe_call(const JsonValue& body, Role role);

}  // namespace tenvert::vertex
