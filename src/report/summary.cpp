#include "report/summary.h"

#include <fmt/format.h>

#include "base/text.h"
#include "report/field_lines.h"
#include "report/image.h"
#include "report/index_rows.h"
#include "report/numbers.h"
#include "report/signatures.h"
#include "report/table.h"
#include "report/values.h"

namespace tenvert {
namespace {

std::string index_text(const Tensor& tensor, size_t position) {
  return format_shape(unravel(position, tensor.shape()));
}

std::string render_totals(const Totals& totals, const Style& style) {
  std::string text =
      fmt::format("{}, {}, {}", counted(totals.all.tensors, "tensor"),
                  counted(totals.all.elements, "element"), human_size(totals.all.bytes));
  if (totals.non_finite == 0 || totals.all.tensors == 1) return text;
  return text + ", " +
         style.paint(Color::kRed, with_commas(totals.non_finite) + " with NaN or Inf");
}

std::string render_types(const Totals& totals, const Style& style) {
  std::vector<std::pair<std::string_view, Amount>> types(totals.by_type.begin(),
                                                         totals.by_type.end());
  std::ranges::stable_sort(types, std::greater(),
                           [](const auto& type) { return type.second.bytes; });
  std::vector<Row> rows;
  rows.reserve(types.size());
  for (const auto& [type, amount] : types) {
    rows.push_back({{std::string(type)},
                    {with_commas(amount.tensors)},
                    {with_commas(amount.elements)},
                    {human_size(amount.bytes)}});
  }
  constexpr auto kRight = Column::Align::kRight;
  return render_table({{"DTYPE"}, {"TENSORS", kRight}, {"PARAMS", kRight}, {"SIZE", kRight}}, rows,
                      style);
}

// The first few tensors that have NaN or Inf or are all zero, since a long or folded table hides
// them.
class FlaggedTensors {
 public:
  void add(const TensorSummary& entry, const Style& style) {
    const bool non_finite =
        entry.statistics && entry.statistics->nan + entry.statistics->infinite() > 0;
    if (!non_finite && !entry.is_all_zero()) return;
    Named& named = non_finite ? non_finite_ : all_zero_;
    named.emplace(entry.place.path.text(), tensor_notes(entry, style));
    if (named.size() > kMostNamed) named.erase(std::prev(named.end()));
  }

  std::string render(const Totals& totals, const Style& style) const {
    return render(non_finite_, totals.non_finite, "with NaN or Inf", style) +
           render(all_zero_, totals.all_zero, "all zero", style);
  }

 private:
  using Named = std::multimap<std::string, Cell, NaturalOrder>;
  static constexpr size_t kMostNamed = 5;

  static std::string render(const Named& named, size_t count, std::string_view what,
                            const Style& style) {
    if (named.empty()) return "";
    std::vector<Row> rows;
    for (const auto& [path, notes] : named) rows.push_back({{printable(path)}, notes});
    const size_t more = count - named.size();
    return "\n" + render_table({{}, {}}, rows, style) +
           (more > 0 ? fmt::format("and {} more {}\n", with_commas(more), what) : "");
  }

  Named non_finite_;
  Named all_zero_;
};

bool has_view(const SummaryOptions& options) {
  return options.histogram || options.image || options.top > 0 || options.per;
}

std::string render_extremes(const TensorSummary& entry, const Style& style) {
  const Tensor& tensor = entry.tensor.value();
  if (!entry.statistics || tensor.count() < 2 || tensor.dtype() == DType::kBool ||
      is_text(tensor.dtype()))
    return "";
  const Statistics& statistics = *entry.statistics;
  std::vector<Row> rows;
  const auto add = [&](const char* label, const Cell& value, size_t position) {
    rows.push_back({{label, Color::kDim}, value, {"at " + index_text(tensor, position)}});
  };
  if (statistics.min && statistics.max && statistics.min->position != statistics.max->position) {
    add("min", {exact(statistics.min->value)}, statistics.min->position);
    add("max", {exact(statistics.max->value)}, statistics.max->position);
  }
  if (statistics.first_nan) add("first", {"NaN", Color::kRed}, *statistics.first_nan);
  return render_table({{}, {"", Column::Align::kRight}, {}}, rows, style);
}

std::string render_top(const TensorSummary& entry, const SummaryOptions& options,
                       const Style& style) {
  const Tensor& tensor = entry.tensor.value();
  const std::vector<std::string>& labels = options.labels;
  std::vector<Row> rows;
  for (const size_t position : top_positions(tensor, options.top)) {
    rows.push_back({{std::to_string(rows.size() + 1)},
                    {index_text(tensor, position)},
                    {exact(element_at(tensor, position))},
                    {entry.takes(labels) ? printable(labels[position % labels.size()]) : ""}});
  }
  return render_table({{"RANK", Column::Align::kRight}, {"INDEX"}, {"VALUE"}, {"LABEL"}}, rows,
                      style);
}

void write_details(const TensorSummary& entry, const SummaryOptions& options, bool alone,
                   const Style& style, const Sink& sink) {
  if (!entry.tensor) return;
  const Tensor& tensor = *entry.tensor;
  const auto section = [&](const std::string& text) {
    if (!text.empty()) sink("\n" + text);
  };
  section(alone ? render_extremes(entry, style)
                : style.paint(Color::kBold, printable(entry.place.path.text())) + '\n');
  if (options.histogram && entry.statistics) {
    section(render_histogram(histogram(tensor, *entry.statistics, kFullHistogramBins),
                             is_integer(measured_values(tensor).dtype()), style));
  }
  if (options.per) write_index_rows(entry, options, style, sink);
  if (options.top > 0 && !(options.per && entry.axis(options.per->axis)))
    section(render_top(entry, options, style));
  if (options.image) section(render_image(Picture(tensor, entry.place), style));
  if (options.all_values || (!has_view(options) && options.statistics && tensor.count() > 0)) {
    if (alone || has_view(options)) sink("\n");
    write_values(tensor, options.all_values ? Extent::kAll : Extent::kElided, style, sink);
  }
}

void write_tensors(const FileResult& result, const Summary& summary, const SummaryOptions& options,
                   const Style& style, const Sink& sink) {
  constexpr size_t kMostFields = 20;
  constexpr size_t kFieldsInOverview = 5;
  constexpr size_t kRowsOnAScreen = 30;
  if (!summary.signatures.empty()) {
    sink(render_signatures(result, summary.signatures, style));
    if (!holds_values(summary.tree)) return;
    sink("\n");
  }
  Totals totals;
  FlaggedTensors flagged;
  Groups groups;
  const auto count = [&](const TensorSummary& entry) {
    totals.add(entry);
    flagged.add(entry, style);
    if (options.tree) groups.add(entry);
  };
  const bool details_each = has_view(options) || options.all_values;
  std::vector<TensorSummary> detailed;
  const auto keep = [&](const TensorSummary& entry) {
    if (details_each || detailed.empty()) detailed.push_back(entry);
  };
  if (options.tree) summarize_all(summary.tree, options, count, keep);
  const Table table = options.tree ? make_group_table(std::move(groups).rows(*options.tree), style)
                                   : make_tensor_table(summary.tree, options, style, count, keep);

  const bool is_overview = options.tree || options.per || !options.listing.is_default();
  const size_t tensors = totals.all.tensors;
  sink(fmt::format("{}  {}, {}\n{}", style.paint(Color::kBold, display_name(result.file)),
                   result.format, render_totals(totals, style),
                   render_fields(std::span(summary.fields).subspan(summary.unasked_fields),
                                 is_overview ? kFieldsInOverview : kMostFields, style)));
  if (tensors == 0) return;
  sink("\n");
  table.write(style, "", sink);
  if (tensors == 1) return write_details(detailed.front(), options, true, style, sink);
  const bool hides_rows = options.tree || tensors > options.listing.limit;
  if (tensors > options.listing.limit)
    sink(fmt::format("and {} more\n", with_commas(tensors - options.listing.limit)));
  if (hides_rows || tensors > kRowsOnAScreen) sink(flagged.render(totals, style));
  if (options.tree || (!hides_rows && tensors > kRowsOnAScreen))
    sink("\n" + render_types(totals, style));
  if (std::min(tensors, table.size()) > kRowsOnAScreen)
    sink("\n" + render_totals(totals, style) + "\n");
  if (!details_each) return;
  for (const TensorSummary& entry : detailed) write_details(entry, options, false, style, sink);
}

}  // namespace

void write_summary(const FileResult& result, const Summary& summary, const SummaryOptions& options,
                   const Style& style, const Sink& sink) {
  write_tensors(result, summary, options, style, sink);
  if (summary.skipped.empty()) return;
  sink(fmt::format("\n{} skipped: {}\n", counted(summary.skipped.size(), "file"),
                   printable(first_few(summary.skipped))));
}

}  // namespace tenvert
