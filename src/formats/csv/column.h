// How the cells of one column are read: its dtype and its decimal mark.
#pragma once

#include <optional>

#include "findings/finding.h"
#include "formats/csv/profile.h"
#include "tensor/dtype.h"

namespace tenvert::csv {

struct ColumnPlan {
  Path path;
  std::optional<DType> dtype;  // none for a column that is left out
  bool is_inferred = true;
  char mark = '.';
  // The spellings of numbers that the plan was made for.
  Spellings spellings;
  // Why the column cannot be read, which matters only if the column is wanted.
  std::optional<Finding> fault;
};

// What the options and the signature say of a column, in the order of precedence.
struct StatedDTypes {
  std::optional<DType> own;
  std::optional<DType> numbers;
  std::optional<DType> only_input;
};

// What the rest of the table shows about the spelling of numbers.
struct Evidence {
  char separator;
  Spellings numbers;
};

ColumnPlan plan_column(const Path& path, const ColumnProfile& column, const StatedDTypes& stated,
                       const Evidence& table, Findings& findings);

// The --dtype for this column, or for the whole table if that is one tensor.
Option dtype_option(const Path& path, DType dtype);

}  // namespace tenvert::csv
