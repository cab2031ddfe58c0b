// What `inspect --per` shows of a tensor.
#pragma once

#include "report/style.h"
#include "report/tensor_summary.h"

namespace tenvert {

using IndexVisitor = std::function<void(size_t, const Statistics&)>;

// `each` sees every index in order, and `listed` those of the listing, in its order. Returns the
// statistics of the whole tensor.
Statistics list_indices(const Tensor& tensor, size_t axis, const RowOrder& listing,
                        const IndexVisitor& each, const IndexVisitor& listed);

// The positions in the whole tensor of the largest values at an index.
std::vector<size_t> top_positions_at(const Tensor& tensor, size_t axis, size_t index, size_t count);

void write_index_rows(const TensorSummary& entry, const SummaryOptions& options, const Style& style,
                      const Sink& sink);

}  // namespace tenvert
