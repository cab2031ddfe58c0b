// What the probes of JSON share.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>

#include "document/document.h"
#include "encoding/json/value.h"
#include "formats/options.h"

namespace tenvert {

// A key counts even if its value is null.
bool has_any_key(const JsonValue& object, std::initializer_list<std::string_view> keys);

// What a call of this role holds under `inputs` or `outputs`; null if the value is no such call. A
// request may list the outputs that it wants.
const JsonValue* call_tensors(const JsonValue& body, Role role);
inline bool is_call(const JsonValue& body) {
  return body.find("inputs") != nullptr || body.find("outputs") != nullptr;
}

// MLServer's model-settings.json lists a model's inputs as a request does.
inline bool is_model_settings(const JsonValue& value) {
  return value.find("implementation") != nullptr && value.find("name") != nullptr;
}

// Whether an object is a request or a response of Triton's /generate. Empty if it is neither, or if
// the server lacks that endpoint. Only the names in a model's signature can tell.
std::optional<Role> generate_role(const JsonValue& value, const ReadOptions& options);

// The objects that may each describe a tensor: the items of a list, or one object alone.
std::span<const JsonValue> tensor_entries(const JsonValue& tensors);

}  // namespace tenvert
