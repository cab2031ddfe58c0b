#include "report/axis_line.h"

#include <fmt/format.h>

#include <cmath>

#include "report/numbers.h"

namespace tenvert {

AxisLine::AxisLine(const Statistic& statistic, size_t size, const Style& style)
    : statistic_(statistic),
      style_(style),
      indices_{size, (size - 1) / style.drawing_width() + 1},
      bars_(indices_.count()) {}

void AxisLine::add(size_t index, const Statistics& statistics) {
  Bar& bar = bars_[index / indices_.size];
  bar.has_non_finite = bar.has_non_finite || statistics.nan + statistics.infinite() > 0;
  const auto scalar = statistic_.of(statistics);
  if (!scalar) return;
  const double value = std::min(to_double(*scalar), std::numeric_limits<double>::max());
  if (value < bar.low.value) bar.low = {value, index};
  if (value > bar.high.value) bar.high = {value, index};
}

std::string AxisLine::render(size_t axis) const {
  Bar whole;
  std::vector<double> ends;
  for (const Bar& bar : bars_) {
    if (bar.is_empty()) continue;
    if (bar.low.value < whole.low.value) whole.low = bar.low;
    if (bar.high.value > whole.high.value) whole.high = bar.high;
    ends.insert(ends.end(), {bar.low.value, bar.high.value});
  }
  if (ends.empty()) return "";
  // Halves, since the whole range may not fit a double.
  const double range = whole.high.value / 2 - whole.low.value / 2;
  const auto share = [&](double value) {
    return range > 0 ? (value / 2 - whole.low.value / 2) / range : 0;
  };
  std::ranges::sort(ends);
  const double usual = (share(ends[ends.size() / 2 - 1]) + share(ends[ends.size() / 2])) / 2;
  std::string line;
  for (const Bar& bar : bars_) {
    std::string_view mark = "!";
    if (!bar.is_empty()) {
      const double low = share(bar.low.value);
      const double high = share(bar.high.value);
      const double shown = usual - low > high - usual ? low : high;
      mark = bar_of(1 + static_cast<size_t>(std::lround(shown * (kTallestBar - 1))), style_);
    }
    line += style_.paint(bar.has_non_finite ? Color::kRed : Color::kCyan, mark);
  }
  const std::string caption = fmt::format(
      "{} along axis {}{}: from {} at {} to {} at {}", statistic_.key, axis,
      indices_.size > 1 ? fmt::format(", {} to a bar", indices_.size) : "", brief(whole.low.value),
      whole.low.index, brief(whole.high.value), whole.high.index);
  return "\n" + wrapped(caption, style_.drawing_width()) + line + "\n";
}

}  // namespace tenvert
