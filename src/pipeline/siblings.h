#pragma once

#include "document/document.h"
#include "pipeline/conversion_plan.h"

namespace tenvert {

// How `convert` treats the keys beside a body's rows.

// A selected key joins the tree, and is then a tensor like any other. An excluded key is removed,
// and so is an array that is not selected.
void select_siblings(Document& document, const Selection& selection, const Path& prefix);
// Between two of the user's messages, extras such as a tensor's name stay with their tensor
// instead.
void select_extras(Document& document, const Selection& selection, const Path& prefix);
// A key with a value for each row stays in step with the rows. No other edit reaches a sibling.
void slice_siblings(Document& document, const RowSlices& slices);
// Makes tensors of the siblings that the target has a place for. Returns whether there were any.
bool carry_siblings(Document& document, const ConversionPlan& plan);

}  // namespace tenvert
