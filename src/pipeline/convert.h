#pragma once

#include "pipeline/conversion_plan.h"

namespace tenvert {

// Reads, selects, edits, checks and encodes. Returns the emitter of the output, or nothing if a
// finding prevents the conversion. Throws UsageError.
Emitter convert(std::span<const Operand> operands, ConversionPlan& plan, Findings& findings);

}  // namespace tenvert
