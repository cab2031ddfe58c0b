#pragma once

#include "document/signature.h"

namespace tenvert {

// "[NAME:]DTYPE[DIMS]". Throws Failure.
TensorSpec parse_expectation(std::string_view text);

}  // namespace tenvert
