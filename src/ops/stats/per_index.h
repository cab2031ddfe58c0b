#pragma once

#include "ops/stats/statistics.h"

namespace tenvert {

// The elements at one index of an axis, which stays with a size of 1.
Tensor at_index(const Tensor& tensor, size_t axis, size_t index);

// Visits the statistics of each index of an axis in order, and keeps few of them at a time. The
// statistics have no positions, and a tensor without elements has no visits. Returns the statistics
// of the whole tensor.
Statistics statistics_per_index(const Tensor& tensor, size_t axis,
                                const std::function<void(size_t, const Statistics&)>& visit);

}  // namespace tenvert
