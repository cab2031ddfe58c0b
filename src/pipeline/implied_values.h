#pragma once

#include "pipeline/source.h"

namespace tenvert {

// Refuses with `limit` an input whose documents together imply too many values that the input does
// not hold. No document is visited after the refusal.
Source::Read limiting_implied_values(Source::Read read);

}  // namespace tenvert
