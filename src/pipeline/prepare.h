#pragma once

#include "pipeline/assignments.h"
#include "pipeline/conversion_plan.h"

namespace tenvert {

// Edits a selected entry, sets its fields and checks it. Returns whether the entry can be written.
// `json` is the entry's source text, if the source is JSON. Throws UsageError.
bool prepare(Entry& entry, ConversionPlan& plan, const Assignments& assignments, Bytes json,
             Findings& findings);

}  // namespace tenvert
