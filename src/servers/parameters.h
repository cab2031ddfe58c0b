#pragma once

#include <string>
#include <string_view>

#include "document/document.h"
#include "servers/rules.h"

namespace tenvert {

// Checks the Open Inference Protocol's parameters: of the request, its inputs and its outputs.
void check_parameters(const Server& server, const Document& request, bool is_grpc,
                      Findings& findings);

// Whether the server reads this parameter of a request itself, and does not pass it to the model.
bool is_reserved(const Server& server, std::string_view key);

// The JSON of a parameter; empty if it is absent.
std::string parameter_text(const Field& parameters, std::string_view key);
std::string request_parameter(const Document& request, std::string_view key);

}  // namespace tenvert
