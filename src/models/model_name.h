#pragma once

#include "document/signature.h"
#include "findings/finding.h"

namespace tenvert {

// Reports a request that names another model than the expected one.
void check_model_name(const Document& document, const Expectation& expected, Findings& findings);

}  // namespace tenvert
