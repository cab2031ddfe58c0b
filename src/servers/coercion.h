#pragma once

#include "encoding/json/value.h"
#include "findings/rule.h"
#include "servers/rules.h"

namespace tenvert {

// Why a JSON value is not plainly an element of its dtype.
struct Coercion {
  std::optional<Topic> topic;  // none: every server refuses it
  std::string_view help;
  Rule rule = Rule::kValueType;
};

// Writes the element that the server makes of `token`, if it makes one. For real and bool dtypes.
std::optional<Coercion> coerce(const Server& server, const JsonValue& token, DType dtype,
                               char* out);

}  // namespace tenvert
