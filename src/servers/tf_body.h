// What the readers of TF Serving's bodies share.
#pragma once

#include "servers/body.h"

namespace tenvert {

// Whether it is an object of inputs or features, and not one string in base64.
bool has_names(const JsonValue& value);

void read_signature_name(const Body& body, Document& document);

}  // namespace tenvert
