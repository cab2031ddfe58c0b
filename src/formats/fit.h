#pragma once

#include "formats/schema.h"

namespace tenvert {

// Reshapes a document to what a format has a place for, so that no writer needs to. Whatever is
// lost on the way is a finding: a warning for names, nesting and fields, and a refusal for values.
Document fit(Document document, const Capacity& capacity, const WriteContext& context);

}  // namespace tenvert
