#pragma once

#include <string>
#include <string_view>

#include "document/document.h"
#include "encoding/proto/fwd.h"
#include "servers/rules.h"

namespace tenvert {

// /generate passes every parameter on to the model, where /infer and gRPC reserve some.
enum class Endpoint { kInfer, kGrpc, kGenerate };

// Checks the Open Inference Protocol's parameters: of the request, its inputs and its outputs.
void check_parameters(const Server& server, const Document& request, Endpoint endpoint,
                      Findings& findings);

// Checks which field of InferParameter holds each parameter of a ModelInferRequest, since a
// document has only the values.
void check_parameter_fields(const Server& server, const Message& request, Findings& findings);

// Whether the server reads this parameter itself, and does not pass it to the model.
bool is_reserved(const Server& server, FieldKind owner, std::string_view key);

// The JSON of a parameter; empty if it is absent.
std::string parameter_text(const Field& parameters, std::string_view key);
std::string request_parameter(const Document& request, std::string_view key);

}  // namespace tenvert
