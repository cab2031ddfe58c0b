#pragma once

#include "document/document.h"
#include "formats/options.h"
#include "ops/compare/comparison.h"
#include "ops/select.h"

namespace tenvert {

// One file of a `diff`, as read_all gives it.
struct DiffSide {
  Document document;
  const Schema* schema;
  Findings* findings;
};

// With `names_count`, lone tensors in files of one schema pair only by name. Throws UsageError.
Comparison diff(std::array<DiffSide, 2> sides, Selection selection, const Tolerance& tolerance,
                bool names_count = false);

}  // namespace tenvert
