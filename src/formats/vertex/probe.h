#pragma once

#include "formats/schema.h"

namespace tenvert::vertex {

bool probe_tensor(const JsonValue& value);
bool probe_call(const JsonValue& body, Role role);

}  // namespace tenvert::vertex
