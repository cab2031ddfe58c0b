#pragma once

#include "document/signature.h"
#include "findings/finding.h"

namespace tenvert {

// Reports what a model would refuse. A response is checked against the
// outputs, of which it may hold only some.
void check_signature(const Document& document, const Expectation& expected, Findings& findings);

// The signature called `name`, or else the default or only one. Throws Failure.
const Signature& choose_signature(const Model& model, const std::optional<std::string>& name);

}  // namespace tenvert
