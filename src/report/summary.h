#pragma once

#include "base/sink.h"
#include "ops/statistics.h"
#include "report/verdict.h"
#include "tensor/signature.h"

namespace tenvert {

inline constexpr size_t kFullHistogramBins = 20;

struct SummaryOptions {
  bool statistics = true;
  bool all_values = false;
  bool histogram = false;
  bool image = false;
  bool checksum = false;
  size_t top = 0;
};

struct Summarized {
  Leaf leaf;
  std::optional<Statistics> statistics;
  std::optional<uint32_t> checksum;
};

// What `inspect` found in one file.
struct Summary {
  Node tree;
  std::vector<Summarized> tensors;  // those that are shown, in the tree's order
  std::vector<std::pair<std::string, std::string>> fields;
  std::vector<Signature> signatures;  // of a model, which has nothing else
};

Summarized summarize(Leaf leaf, const SummaryOptions& options);

void write_summary(const Verdict& verdict, const Summary& summary, const SummaryOptions& options,
                   const Style& style, const Sink& sink);
std::string render_summary_json(const Verdict& verdict, const Summary& summary,
                                const SummaryOptions& options);

// A row for each tensor, with guides for nesting.
std::string render_tensor_table(const Summary& summary, const Style& style);

}  // namespace tenvert
