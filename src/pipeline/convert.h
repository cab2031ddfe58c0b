#pragma once

#include "pipeline/conversion_plan.h"

namespace tenvert {

// Reads, selects, edits, checks and encodes. Returns what writes the output, or nothing if a
// finding stands in the way. Throws UsageError.
Emitter convert(std::span<const Operand> operands, ConversionPlan& plan, Findings& findings);

}  // namespace tenvert
