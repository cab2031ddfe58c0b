#pragma once

#include "cli/parser.h"
#include "report/tensor_summary.h"

namespace tenvert {

// The options of `inspect` that are about one axis.
struct AxisOptions {
  Text per, labels;

  void define(const Parser& parser);
  // Adds them to the other options. --per takes over --sort and --limit.
  void apply(SummaryOptions& shown) const;
  // Throws UsageError unless each suits a tensor of the tree.
  void require_fit(const Node& tree, const SummaryOptions& shown) const;
};

}  // namespace tenvert
