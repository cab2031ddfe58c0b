#pragma once

#include "ops/stats/statistics.h"

namespace tenvert {

// Equal bins from the least finite value to the largest. Integers get whole-numbered bins.
struct Histogram {
  double low = 0;
  double high = 0;
  std::vector<size_t> counts;
  // For integers that a double does not hold.
  struct ExactEdges {
    Int128 low;
    Int128 step;

    Int128 edge(size_t bin) const { return low + step * static_cast<Int128>(bin); }
  };
  std::optional<ExactEdges> exact;

  double edge(size_t bin) const;
};

Histogram histogram(const Tensor& tensor, const Statistics& statistics, size_t most_bins);

// The positions of the `count` largest values, largest first. NaN is left out.
std::vector<size_t> top_positions(const Tensor& tensor, size_t count);

// The CRC-32 of the values as the raw format holds them.
uint32_t checksum(const Tensor& tensor);

}  // namespace tenvert
