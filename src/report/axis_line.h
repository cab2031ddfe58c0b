#pragma once

#include <limits>

#include "report/statistic.h"
#include "report/style.h"

namespace tenvert {

// A statistic along an axis, as a line of bars. A bar for several indices shows the index that is
// furthest from the usual value, so that no outlier is averaged away.
class AxisLine {
 public:
  AxisLine(const Statistic& statistic, size_t size, const Style& style);

  void add(size_t index, const Statistics& statistics);
  // Empty if no index has the statistic.
  std::string render(size_t axis) const;

 private:
  struct Point {
    double value;
    size_t index = 0;
  };
  struct Bar {
    Point low = {std::numeric_limits<double>::infinity()};
    Point high = {-std::numeric_limits<double>::infinity()};
    bool has_non_finite = false;

    bool is_empty() const { return low.value > high.value; }
  };

  const Statistic& statistic_;
  const Style& style_;
  Chunks indices_;  // of each bar
  std::vector<Bar> bars_;
};

}  // namespace tenvert
