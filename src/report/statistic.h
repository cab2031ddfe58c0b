// The statistics that `inspect` can sort by, show and draw.
#pragma once

#include <span>
#include <string_view>

#include "ops/stats/statistics.h"

namespace tenvert {

struct Statistic {
  std::string_view key;
  std::string_view heading;
  Scalar (*take)(const Statistics&);
  bool is_count = false;  // a count needs no finite value

  std::optional<Scalar> of(const Statistics& statistics) const;
  // For a table's cell.
  std::string text(const Statistics& statistics) const;
  // Rows are listed from the highest rank down.
  long double rank(const Statistics& statistics) const;
};

std::span<const Statistic> all_statistics();
// Null for any other key.
const Statistic* find_statistic(std::string_view key);

}  // namespace tenvert
