// What `inspect` works out about each tensor, before any of it is shown.
#pragma once

#include <atomic>

#include "document/node.h"
#include "ops/stats/distribution.h"
#include "report/order.h"

namespace tenvert {

// A row for each index along an axis.
struct PerAxis {
  int64_t axis;
  RowOrder listing;
  bool draws_line;
};

struct SummaryOptions {
  bool statistics = true;
  bool all_values = false;
  bool histogram = false;
  bool image = false;
  bool checksum = false;
  size_t top = 0;
  bool sparklines = false;
  std::optional<size_t> tree;  // the depth of --tree
  RowOrder listing;
  std::optional<PerAxis> per;
  std::vector<std::string> labels;  // of the last axis
};

// One tensor or ragged column. Only its row of the report is kept, since a file may have very many.
struct TensorSummary {
  Place place;
  std::optional<Tensor> tensor;  // empty if the tensor cannot be decoded
  std::optional<DType> dtype;
  Shape shape;  // -1 where a size varies
  size_t count = 0;
  std::optional<Stored> stored;
  std::optional<Statistics> statistics;
  Histogram sparkline;
  std::optional<uint32_t> checksum;

  // As the file stores it: for a quantized tensor, its block type and its packed size.
  std::string_view type_name() const { return stored ? stored->type : name_of(tensor->dtype()); }
  size_t size() const { return stored ? stored->nbytes : tensor->nbytes(); }
  // Null unless the tensor holds a finite number.
  const Statistics* numbers() const;
  bool is_all_zero() const;
  // Empty unless the tensor holds numbers, is not ragged, and has such an axis.
  std::optional<size_t> axis(int64_t given) const;
  // Whether there is a label for each index of the tensor's last axis.
  bool takes(std::span<const std::string> labels) const;
};

// Empty for a node that holds no values.
std::optional<TensorSummary> summarize(const Node& terminal, const Path& path,
                                       const SummaryOptions& options);

// Summarizes the nodes of a tree, small ones in parallel, and hands them back in order.
class SummaryQueue {
 public:
  using Receiver = std::function<void(std::optional<TensorSummary>)>;

  SummaryQueue(const Node& tree, const SummaryOptions& options);

  void add(const Node& node, Path path, Receiver receiver);
  void flush();

 private:
  struct Waiting {
    const Node* node;
    Path path;
    Receiver receiver;
  };

  const SummaryOptions& options_;
  std::vector<Waiting> waiting_;
  std::optional<SeriesProgress> progress_;
  std::atomic<size_t> elements_done_ = 0;
};

using SummaryVisitor = std::function<void(const TensorSummary&)>;

// `each` sees every tensor in the file's order, and `listed` those of the listing, in its order.
void summarize_all(const Node& tree, const SummaryOptions& options, const SummaryVisitor& each,
                   const SummaryVisitor& listed);

std::span<const std::string_view> summary_sort_keys();

}  // namespace tenvert
