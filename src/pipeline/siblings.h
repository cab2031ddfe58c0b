#pragma once

#include "document/document.h"
#include "pipeline/conversion_plan.h"

namespace tenvert {

// How `convert` treats the keys beside a body's rows.

// A key that is picked joins the tree, and is then a tensor like any other. One that is excluded is
// removed, and so is an array that is not picked.
void select_siblings(Document& document, const Selection& selection, const Path& prefix);
// From one message of the user's to another, a tensor's name and the like stay with it instead.
void select_extras(Document& document, const Selection& selection, const Path& prefix);
// A key with a value for each row stays in step with the rows. No other edit reaches a sibling.
void slice_siblings(Document& document, const RowSlices& slices);
// Makes tensors of those that the target has a place for. Returns whether there were any.
bool carry_siblings(Document& document, const ConversionPlan& plan);

}  // namespace tenvert
