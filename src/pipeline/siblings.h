#pragma once

#include "document/document.h"
#include "pipeline/conversion_plan.h"

namespace tenvert {

// How `convert` treats the keys beside a body's rows, alike for every target.

// Before a selection or an edit: arrays join the tree, so that they stay in step with the rows. A
// single value, such as an id, joins it only if it is picked.
void expose_siblings(Document& document, const ConversionPlan& plan, const Path& prefix);
// After them: each is a tensor if the target has a place for it, and otherwise a field.
void settle_siblings(Document& document, const ConversionPlan& plan);

}  // namespace tenvert
