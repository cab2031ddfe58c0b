#pragma once

#include "document/document.h"
#include "ops/select.h"

namespace tenvert {

// Puts a view of float32 in place of each quantized weight, and removes the scales that it uses.
// A weight that cannot be decoded becomes Unreadable, so it is an error only if it is wanted.
// Returns whether the document has anything quantized.
bool dequantize(Document& document, Findings& findings);
// Throws UsageError to say that no input had anything quantized.
[[noreturn]] void refuse_nothing_to_dequantize();

// The dtypes of the weights that `dequantize` would change.
DTypeSet scaled_dtypes(const Document& document);
// One warning for all the selected weights whose stored values would mislead.
void warn_of_quantized(const Document& document, const Selection& selection, Findings& findings);

}  // namespace tenvert
