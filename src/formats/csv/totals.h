// The row of totals that a spreadsheet has below its data.
#pragma once

#include "formats/csv/body.h"
#include "formats/options.h"

namespace tenvert::csv {

bool is_total_label(Bytes cell);

// Whether the last row is called Total or the like, and its numbers are the sums of their columns.
// Warns of any row with such a label. A row whose label --dtype declares as text is data.
bool ends_in_totals(const Body& body, const ReadContext& context);

}  // namespace tenvert::csv
