#pragma once

#include "document/signature.h"
#include "findings/finding.h"

namespace tenvert {

// For a server that hands ragged rows on: the model still needs each input, and its fixed sizes.
void check_ragged_columns(const Document& document, const Signature& signature, Findings& findings);

}  // namespace tenvert
