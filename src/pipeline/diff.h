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

struct Pairing {
  PairBy by = PairBy::kNames;
  // Whether two lone tensors in files of one schema must have one name, as those of folders must.
  bool names_count = false;
};

// Throws UsageError.
Comparison diff(std::array<DiffSide, 2> sides, Selection selection, const Tolerance& tolerance,
                Pairing pairing = {});

}  // namespace tenvert
