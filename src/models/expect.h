#pragma once

#include "document/signature.h"

namespace tenvert {

// "[NAME:]DTYPE[DIMS]". Throws UsageError.
TensorSpec parse_expectation(std::string_view text);

}  // namespace tenvert
