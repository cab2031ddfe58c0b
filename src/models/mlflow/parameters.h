#pragma once

#include "document/signature.h"
#include "findings/finding.h"

namespace tenvert::mlflow {

// Checks a request's parameters against the signature's. In the Open Inference Protocol, some of
// them are the server's own.
void check_parameters(const Node& parameters, const Signature& signature, bool is_oip,
                      Findings& findings);

}  // namespace tenvert::mlflow
