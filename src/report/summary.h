#pragma once

#include "base/sink.h"
#include "document/signature.h"
#include "report/file_result.h"
#include "report/summary_groups.h"
#include "report/table.h"

namespace tenvert {

inline constexpr size_t kFullHistogramBins = 20;

// What `inspect` shows of one file.
struct Summary {
  Node tree;
  std::vector<std::pair<std::string, std::string>> fields;
  size_t unasked_fields = 0;          // the first ones, which the text leaves out
  std::vector<std::string> skipped;   // files of a folder
  std::vector<Signature> signatures;  // of a model, which has nothing else
};

void write_summary(const FileResult& result, const Summary& summary, const SummaryOptions& options,
                   const Style& style, const Sink& sink);

// The tensors come first, since reading them may add a finding.
struct TensorsJson {
  SharedBytes tensors = {"[]"};
  std::optional<std::string> groups;
};
TensorsJson render_tensors_json(const Node& tree, const SummaryOptions& options);
void write_summary_json(const FileResult& result, const Summary& summary,
                        const TensorsJson& rendered, const Sink& sink);

// A row for each tensor: with guides for nesting, or else as the listing has them.
Table make_tensor_table(const Node& tree, const SummaryOptions& options, const Style& style,
                        const SummaryVisitor& each, const SummaryVisitor& listed);
Table make_group_table(std::span<const GroupRow> groups, const Style& style);
// What is remarkable about a tensor's values.
Cell tensor_notes(const TensorSummary& entry, const Style& style);
Cell non_finite_notes(const Statistics& statistics, DType dtype);

}  // namespace tenvert
