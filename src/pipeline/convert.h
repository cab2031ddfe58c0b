#pragma once

#include "pipeline/conversion.h"

namespace tenvert {

// Reads, selects, edits, checks and encodes. Returns what writes the output, or nothing if a
// finding stands in the way. Throws Failure.
Emitter convert(std::span<const Operand> operands, Conversion plan, Findings& findings);

}  // namespace tenvert
