#pragma once

#include "servers/checker.h"

namespace tenvert {

enum class ParameterOwner { kRequest, kInput, kOutput };

// Checks an object of the Open Inference Protocol's parameters. Those of a message have no offsets.
void check_parameters(const ServerChecker& checker, const JsonValue& parameters,
                      ParameterOwner owner, const Path& path, bool is_grpc);

// Whether Triton reads this parameter of a request itself, and does not pass it to the model.
bool is_triton_parameter(std::string_view key);

}  // namespace tenvert
