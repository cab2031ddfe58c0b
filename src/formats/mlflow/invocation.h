#pragma once

#include "encoding/json/tree.h"
#include "formats/options.h"

namespace tenvert::mlflow {

// Reads the value under `inputs` or `instances`, whose meaning depends on the signature.
Node read_invocation(JsonTree& tree, const JsonValue& value, std::string_view key,
                     const Signature& signature, const ReadContext& context);

// Reads the body of a chat, a completion or an embedding, which holds one row beside parameters.
Document read_bare_row(JsonTree& tree, const JsonValue& body, const Signature& signature,
                       const ReadContext& context);

// Like read_parameters(), but also records the place of each parameter.
Node read_placed_parameters(const JsonValue& parameters);

}  // namespace tenvert::mlflow
