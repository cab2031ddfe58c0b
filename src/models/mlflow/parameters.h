#pragma once

#include "document/signature.h"
#include "findings/finding.h"

namespace tenvert::mlflow {

// Checks a request's parameters against the signature's. In the Open Inference Protocol, some
// parameters belong to the server and not to the model.
void check_parameters(const Node& parameters, const Signature& signature, bool is_oip,
                      Findings& findings);

}  // namespace tenvert::mlflow
