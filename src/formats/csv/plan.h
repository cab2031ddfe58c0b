#pragma once

#include "formats/csv/body.h"
#include "formats/options.h"

namespace tenvert::csv {

// How the cells of one column are read.
struct ColumnPlan {
  Path path;
  std::optional<DType> dtype;  // none for a column that is left out
  bool is_inferred = true;
  char mark = '.';
  // Why it cannot be read, which matters only if it is wanted.
  std::optional<Finding> fault;
};

struct Plan {
  std::vector<ColumnPlan> columns;
  // The first columns are one tensor of this width, or else each is its own.
  std::optional<size_t> matrix_width;
};

// Gives the columns their names, dtypes and decimal marks, and reports each guess that may be
// wrong.
Plan plan_of(const Body& body, std::span<const ColumnProfile> profiles, const ReadContext& context);

}  // namespace tenvert::csv
