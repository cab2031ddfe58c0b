#pragma once

#include "document/node.h"
#include "formats/csv/plan.h"

namespace tenvert::csv {

// Parses the rows on all cores, straight into their tensors. Each cell that does not fit the plan
// is a finding.
Node decode(const Body& body, const Plan& plan, Findings& findings);

}  // namespace tenvert::csv
