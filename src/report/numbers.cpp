#include "report/numbers.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.h"
#include "report/table.h"

namespace tenvert {
namespace {

// A bin's edge, with enough digits to tell it from the neighbouring edges.
std::string edge_label(const Histogram& histogram, size_t bin) {
  const double step = histogram.edge(1) - histogram.edge(0);
  const double size = std::max(std::abs(histogram.low), std::abs(histogram.high));
  if (step <= 0) return fmt::format("{}", histogram.low);
  const int decimals = std::max(0, 1 - static_cast<int>(std::floor(std::log10(step))));
  if (size < 1e15 && decimals <= 6) return fmt::format("{:.{}f}", histogram.edge(bin), decimals);
  return fmt::format("{:.{}e}", histogram.edge(bin),
                     std::clamp(static_cast<int>(std::log10(size / step)) + 1, 2, 16));
}

Row bin_labels(const Histogram& histogram, size_t bin, bool whole_numbers) {
  if (!whole_numbers)
    return {{edge_label(histogram, bin)}, {"to", Color::kDim}, {edge_label(histogram, bin + 1)}};
  if (const auto& exact = histogram.exact) {
    const Cell first = {fmt::format("{}", exact->edge(bin))};
    if (exact->step == 1) return {first, {}, {}};
    return {first, {"to", Color::kDim}, {fmt::format("{}", exact->edge(bin + 1) - 1)}};
  }
  const double first = histogram.edge(bin);
  const double last = histogram.edge(bin + 1) - 1;
  if (last < first + 0.5) return {{fmt::format("{:.0f}", first)}, {}, {}};
  return {{fmt::format("{:.0f}", first)}, {"to", Color::kDim}, {fmt::format("{:.0f}", last)}};
}

}  // namespace

std::string brief(double value) {
  const double size = std::abs(value);
  if (size < 1e6 && (size >= 99.95 || value == std::floor(value)))
    return fmt::format("{:.0f}", value);
  return size < 1e-3 || size >= 1e6 ? fmt::format("{:.2e}", value) : fmt::format("{:#.3g}", value);
}

std::string brief(const Scalar& value) {
  const bool is_real =
      std::holds_alternative<float>(value) || std::holds_alternative<double>(value);
  return is_real && std::isfinite(to_double(value)) ? brief(to_double(value)) : exact(value);
}

std::string exact(const Scalar& value) {
  const auto* const text = std::get_if<std::string>(&value);
  if (text == nullptr) return format_scalar(value);
  return printable("'" + absl::StrReplaceAll(*text, {{"\\", "\\\\"}, {"'", "\\'"}}) + "'");
}

std::string percentage(size_t part, size_t whole) {
  const double share = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  if (part > 0 && share < 0.01) return "<0.01%";
  return part < whole && share > 99.9 ? ">99.9%" : fmt::format("{:.3g}%", share);
}

std::string_view bar_of(size_t height, const Style& style) {
  constexpr std::array kBlocks = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::string_view kAscii = " _.:-=+*@";
  return style.pick(kBlocks.at(height), kAscii.substr(height, 1));
}

std::string sparkline(const Histogram& histogram, const Style& style) {
  if (histogram.counts.size() < 2) return "";
  const size_t tallest = std::ranges::max(histogram.counts);
  std::string line;
  for (const size_t count : histogram.counts) {
    line += bar_of((count * kTallestBar + tallest - 1) / tallest, style);
  }
  return line;
}

std::string render_histogram(const Histogram& histogram, bool whole_numbers, const Style& style) {
  if (histogram.counts.empty()) return "";
  const std::vector<Column> columns(4, {"", Column::Align::kRight});
  std::vector<Row> rows;
  for (size_t bin = 0; bin < histogram.counts.size(); ++bin) {
    rows.push_back(bin_labels(histogram, bin, whole_numbers));
    rows.back().push_back({with_commas(histogram.counts[bin])});
  }
  const size_t used = render_table(columns, rows, {}).find('\n') + 2;
  const size_t width = style.drawing_width();
  const size_t room = std::max(width, used + 10) - used;
  const size_t tallest = std::ranges::max(histogram.counts);
  for (size_t bin = 0; bin < rows.size(); ++bin) {
    const size_t length = (histogram.counts[bin] * room + tallest / 2) / tallest;
    std::string bar(length == 0 && histogram.counts[bin] > 0 ? style.pick("▏", "|") : "");
    for (size_t i = 0; i < length; ++i) bar += style.pick("█", "#");
    rows[bin].push_back({bar, Color::kCyan});
  }
  std::vector<Column> with_bars = columns;
  with_bars.emplace_back();
  return render_table(with_bars, rows, {style.color, style.unicode});
}

}  // namespace tenvert
