#pragma once

#include "cli/parser.h"
#include "report/tensor_summary.h"

namespace tenvert {

// The options of `inspect` that are about one axis.
struct AxisOptions {
  Text per, labels;

  void define(const Parser& parser);
  // Copies the axis options into `shown`. With --per, --sort and --limit apply to the indices.
  void apply(SummaryOptions& shown) const;
  // Throws UsageError unless each option suits some tensor of the tree.
  void require_fit(const Node& tree, const SummaryOptions& shown) const;
};

}  // namespace tenvert
