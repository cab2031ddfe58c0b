#pragma once

#include "base/sink.h"
#include "document/signature.h"
#include "ops/statistics.h"
#include "report/table.h"
#include "report/verdict.h"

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

// What `inspect` shows of one file.
struct Summary {
  Node tree;
  std::vector<std::pair<std::string, std::string>> fields;
  std::vector<Signature> signatures;  // of a model, which has nothing else
};

// One tensor or ragged column. Only its row of the report is kept, since a file may have very many.
struct Summarized {
  Leaf leaf;
  Shape shape;  // -1 where it varies
  std::optional<Statistics> statistics;
  std::optional<uint32_t> checksum;
};

// Empty for a node that holds no values.
std::optional<Summarized> summarize(const Node& terminal, const std::string& path,
                                    const SummaryOptions& options);

void write_summary(const Verdict& verdict, const Summary& summary, const SummaryOptions& options,
                   const Style& style, const Sink& sink);

// The tensors come first, since reading them may add a finding.
SharedBytes render_tensors_json(const Node& tree, const SummaryOptions& options);
void write_summary_json(const Verdict& verdict, const Summary& summary, Bytes tensors,
                        const Sink& sink);

// A row for each tensor, with guides for nesting. `visit` sees each as it is summarized.
Table make_tensor_table(const Node& tree, const SummaryOptions& options, const Style& style,
                        const std::function<void(const Summarized&)>& visit);

}  // namespace tenvert
