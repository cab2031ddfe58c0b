// A table states no dtypes and does not mark its header, so readers may take it for other data.
#pragma once

#include <span>

#include "document/node.h"
#include "findings/finding.h"

namespace tenvert::csv {

// Warns of each way in which the table of these tensors would be misread, and names the option that
// reads it correctly. `start` is the table's text, up to some rows below the header.
void warn_of_misreading(std::span<const Leaf> tensors, bool has_header, Bytes start, char separator,
                        Findings& findings);

}  // namespace tenvert::csv
