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

struct Totals {
  size_t tensors = 0;
  size_t elements = 0;
  size_t bytes = 0;
  size_t non_finite = 0;

  void add(const Summarized& entry) {
    ++tensors;
    elements += entry.leaf.tensor.count();
    bytes += entry.leaf.tensor.nbytes();
    non_finite +=
        entry.statistics && entry.statistics->nan + entry.statistics->infinite() > 0 ? 1 : 0;
  }

  std::string render(const Style& style) const {
    std::string text = fmt::format("{}, {}, {}", counted(tensors, "tensor"),
                                   counted(elements, "element"), human_size(bytes));
    if (non_finite == 0 || tensors == 1) return text;
    return text + ", " + style.paint(Ink::kRed, with_commas(non_finite) + " with NaN or Inf");
  }
};

bool has_view(const SummaryOptions& options) {
  return options.histogram || options.image || options.top > 0;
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
  if (options.all_values || (!has_view(options) && options.statistics && tensor.count() > 0)) {
    if (alone || has_view(options)) sink("\n");
    write_values(tensor, options.all_values ? Extent::kAll : Extent::kElided, style, sink);
  }
}

}  // namespace

std::optional<Summarized> summarize(const Node& terminal, const std::string& path,
                                    const SummaryOptions& options) {
  const auto* const ragged = terminal.get<Ragged>();
  const Tensor* const tensor = ragged != nullptr ? &ragged->values : terminal.get<Tensor>();
  if (tensor == nullptr) return std::nullopt;
  Summarized entry = {{{path, terminal.offset}, *tensor},
                      ragged != nullptr ? ragged->shape() : tensor->shape()};
  if (options.statistics) entry.statistics = statistics(*tensor);
  if (options.checksum) entry.checksum = checksum(*tensor);
  return entry;
}

void write_summary(const Verdict& verdict, const Summary& summary, const SummaryOptions& options,
                   const Style& style, const Sink& sink) {
  constexpr size_t kRowsOnAScreen = 30;
  if (!summary.signatures.empty()) {
    sink(render_signatures(verdict, summary.signatures, style));
    if (!holds_values(summary.tree)) return;
    sink("\n");
  }
  Totals totals;
  std::optional<Summarized> last;
  const Table table = make_tensor_table(summary.tree, options, style, [&](const Summarized& entry) {
    totals.add(entry);
    last = entry;
  });
  sink(fmt::format("{}  {}, {}\n{}", style.paint(Ink::kBold, display_name(verdict.file)),
                   verdict.format, totals.render(style), render_fields(summary, style)));
  if (!last) return;
  sink("\n");
  table.write(style, "", sink);
  if (totals.tensors > kRowsOnAScreen) sink("\n" + totals.render(style) + "\n");
  if (totals.tensors == 1) return write_details(*last, options, true, style, sink);
  if (!has_view(options) && !options.all_values) return;
  for_each_terminal(summary.tree, "", [&](const Node& node, const std::string& path) {
    const auto entry = summarize(node, path, {.statistics = options.histogram});
    if (entry) write_details(*entry, options, false, style, sink);
  });
}

}  // namespace tenvert
