#pragma once

#include "formats/csv/body.h"
#include "formats/csv/column.h"
#include "formats/options.h"

namespace tenvert::csv {

struct Plan {
  std::vector<ColumnPlan> columns;
  // If set, the first columns are one tensor of this width. Otherwise each column is a tensor.
  std::optional<size_t> matrix_width;
};

// The column's name, or its position if the table has no header.
Path column_path(const Body& body, size_t column);

// Gives the columns their names, dtypes and decimal marks, and reports each guess that may be
// wrong.
Plan plan_of(const Body& body, std::span<const ColumnProfile> profiles, const ReadContext& context);

}  // namespace tenvert::csv
