#include "report/summary.h"

#include <fmt/format.h>

#include "base/text.h"
#include "report/image.h"
#include "report/numbers.h"
#include "report/signatures.h"
#include "report/table.h"
#include "report/values.h"

namespace tenvert {
namespace {

std::string index_text(const Tensor& tensor, size_t position) {
  return format_shape(unravel(position, tensor.shape()));
}

std::string render_totals(const Summary& summary, const Style& style) {
  size_t elements = 0;
  size_t bytes = 0;
  size_t non_finite = 0;
  for (const auto& [leaf, statistics, checksum] : summary.tensors) {
    elements += leaf.tensor.count();
    bytes += leaf.tensor.nbytes();
    non_finite += statistics && statistics->nan + statistics->infinite() > 0 ? 1 : 0;
  }
  std::string totals = fmt::format("{}, {}, {}", counted(summary.tensors.size(), "tensor"),
                                   counted(elements, "element"), human_size(bytes));
  if (non_finite == 0 || summary.tensors.size() == 1) return totals;
  return totals + ", " + style.paint(Ink::kRed, with_commas(non_finite) + " with NaN or Inf");
}

std::string render_fields(const Summary& summary, const Style& style) {
  constexpr size_t kMostShown = 20;
  constexpr size_t kLongestValue = 200;
  std::string lines;
  for (const auto& [name, value] :
       std::span(summary.fields).first(std::min(kMostShown, summary.fields.size()))) {
    const std::string label = shortened(printable(name), 40, style) + ": ";
    const size_t room = std::clamp<size_t>(
        style.width - std::min(style.width, display_width(label)), 20, kLongestValue);
    lines += style.paint(Ink::kDim, label) + shortened(printable(value), room, style) + '\n';
  }
  if (summary.fields.size() > kMostShown)
    lines += fmt::format("and {} more, which --json lists\n",
                         counted(summary.fields.size() - kMostShown, "field"));
  return lines;
}

std::string render_extremes(const Summarized& entry, const Style& style) {
  const Tensor& tensor = entry.leaf.tensor;
  if (!entry.statistics || tensor.count() < 2 || tensor.dtype() == DType::kBool ||
      is_text(tensor.dtype()))
    return "";
  const Statistics& statistics = *entry.statistics;
  std::vector<Row> rows;
  const auto add = [&](const char* label, const Cell& value, size_t position) {
    rows.push_back({{label, Ink::kDim}, value, {"at " + index_text(tensor, position)}});
  };
  if (statistics.min && statistics.max && statistics.min->position != statistics.max->position) {
    add("min", {exact(statistics.min->value)}, statistics.min->position);
    add("max", {exact(statistics.max->value)}, statistics.max->position);
  }
  if (statistics.first_nan) add("first", {"NaN", Ink::kRed}, *statistics.first_nan);
  return render_table({{}, {"", Column::Align::kRight}, {}}, rows, style);
}

std::string render_top(const Tensor& tensor, size_t count, const Style& style) {
  std::vector<Row> rows;
  for (const size_t position : top_positions(tensor, count)) {
    rows.push_back({{std::to_string(rows.size() + 1)},
                    {index_text(tensor, position)},
                    {exact(element_at(tensor, position))}});
  }
  return render_table({{"RANK", Column::Align::kRight}, {"INDEX"}, {"VALUE"}}, rows, style);
}

void write_details(const Summarized& entry, const SummaryOptions& options, bool alone,
                   const Style& style, const Sink& sink) {
  const Tensor& tensor = entry.leaf.tensor;
  const bool has_view = options.histogram || options.image || options.top > 0;
  if (!alone && !has_view && !options.all_values) return;
  const auto section = [&](const std::string& text) {
    if (!text.empty()) sink("\n" + text);
  };
  section(alone ? render_extremes(entry, style)
                : style.paint(Ink::kBold, printable(entry.leaf.place.path)) + '\n');
  if (options.histogram && entry.statistics) {
    section(render_histogram(histogram(tensor, *entry.statistics, kFullHistogramBins),
                             is_integer(measured_values(tensor).dtype()), style));
  }
  if (options.top > 0) section(render_top(tensor, options.top, style));
  if (options.image) section(render_image(Picture(tensor, entry.leaf.place), style));
  if (options.all_values || (!has_view && options.statistics && tensor.count() > 0)) {
    if (alone || has_view) sink("\n");
    write_values(tensor, options.all_values ? Extent::kAll : Extent::kElided, style, sink);
  }
}

}  // namespace

Summarized summarize(Leaf leaf, const SummaryOptions& options) {
  Summarized entry = {std::move(leaf)};
  if (options.statistics) entry.statistics = statistics(entry.leaf.tensor);
  if (options.checksum) entry.checksum = checksum(entry.leaf.tensor);
  return entry;
}

void write_summary(const Verdict& verdict, const Summary& summary, const SummaryOptions& options,
                   const Style& style, const Sink& sink) {
  constexpr size_t kRowsOnAScreen = 30;
  if (!summary.signatures.empty())
    return sink(render_signatures(verdict, summary.signatures, style));
  const std::string totals = render_totals(summary, style);
  sink(fmt::format("{}  {}, {}\n{}", style.paint(Ink::kBold, display_name(verdict.file)),
                   verdict.format, totals, render_fields(summary, style)));
  if (summary.tensors.empty()) return;
  sink("\n" + render_tensor_table(summary, style));
  if (summary.tensors.size() > kRowsOnAScreen) sink("\n" + totals + "\n");
  for (const Summarized& entry : summary.tensors)
    write_details(entry, options, summary.tensors.size() == 1, style, sink);
}

}  // namespace tenvert
