#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "report/numbers.h"
#include "report/statistic.h"
#include "report/summary.h"
#include "report/table.h"

namespace tenvert {
namespace {

constexpr size_t kLongestSample = 28;

Cell text_notes(const Tensor& tensor, const Statistics& statistics, const Style& style) {
  const std::string sample = shortened(exact(element_at(tensor, 0)), kLongestSample, style);
  if (tensor.count() == 1 || !statistics.min || !statistics.max) return {sample};
  const std::string least = exact(statistics.min->value);
  const std::string most = exact(statistics.max->value);
  return {fmt::format("{}{} {} each: {}, ...", least, least == most ? "" : " to " + most,
                      most == "1" ? "byte" : "bytes", sample)};
}

Cell notes(const Tensor& tensor, const Statistics& statistics, const Style& style) {
  if (tensor.count() == 0) return {"empty", Color::kDim};
  if (is_text(tensor.dtype())) return text_notes(tensor, statistics, style);
  if (!statistics.min || !statistics.max || statistics.finite < tensor.count())
    return non_finite_notes(statistics, tensor.dtype());
  if (tensor.count() == 1) return {exact(element_at(tensor, 0))};
  const bool constant = statistics.min->position == statistics.max->position;
  if (tensor.dtype() == DType::kBool) {
    if (constant) return {statistics.mean == 0 ? "all false" : "all true"};
    return {with_commas(static_cast<size_t>(
                std::llround(statistics.mean * static_cast<double>(tensor.count())))) +
            " true"};
  }
  if (constant && statistics.mean == 0) return {"all zero", Color::kYellow};
  if (is_complex(tensor.dtype())) return {"magnitudes", Color::kDim};
  return {constant ? "constant" : "", Color::kYellow};
}

// The statistic that has a column only while the rows are sorted by it.
const Statistic* added_statistic(const RowOrder& listing) {
  const std::string key = listing.sort.value_or("");
  return key == "absmax" || key == "l2" || key == "zeros" ? find_statistic(key) : nullptr;
}

Row tensor_row(const std::string& name, const TensorSummary& entry, const Statistic* added,
               const Style& style) {
  Row row = {{name},
             {std::string(entry.type_name())},
             {format_shape(entry.shape)},
             {human_size(entry.size())}};
  const Statistics* const statistics = entry.numbers();
  if (statistics != nullptr && statistics->min && statistics->max && entry.count > 1 &&
      !entry.sparkline.counts.empty()) {
    row.insert(row.end(), {{brief(statistics->min->value)},
                           {sparkline(entry.sparkline, style), Color::kCyan},
                           {brief(statistics->max->value)},
                           {brief(statistics->mean)},
                           {brief(statistics->std)}});
  }
  row.resize(9);
  row.push_back({added != nullptr && statistics != nullptr ? added->text(*statistics) : ""});
  row.push_back({entry.checksum ? fmt::format("{:08x}", *entry.checksum) : ""});
  row.push_back(tensor_notes(entry, style));
  return row;
}

std::vector<Column> tensor_columns(const Statistic* added) {
  constexpr auto kLeft = Column::Align::kLeft;
  constexpr auto kRight = Column::Align::kRight;
  return {{"NAME"},           {"DTYPE"},
          {"SHAPE"},          {"SIZE", kRight, 5},
          {"MIN", kRight, 1}, {"HISTOGRAM", kLeft, 2},
          {"MAX", kRight, 1}, {"MEAN", kRight, 3},
          {"STD", kRight, 4}, {added != nullptr ? added->heading : "", kRight},
          {"CRC32"},          {"NOTES"}};
}

// "8.03B", as people give a model's size.
std::string short_count(size_t count) {
  if (count < 100'000) return with_commas(count);
  double value = static_cast<double>(count) / 1000;
  std::string_view units = "KMBT";
  for (; value >= 999.5 && units.size() > 1; value /= 1000) units.remove_prefix(1);
  return fmt::format("{:.3g}{}", value, units[0]);
}

// The numbers count tensors, and not values.
Cell group_notes(const Totals& totals) {
  std::vector<std::string> parts;
  const auto note = [&](size_t count, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("{} {}", with_commas(count), what));
  };
  note(totals.with_nan, "NaN");
  note(totals.with_inf, "Inf");
  note(totals.all_zero, "zero");
  note(totals.undecoded, "undecoded");
  return {fmt::format("{}", fmt::join(parts, ", ")),
          totals.non_finite > 0 ? Color::kRed : Color::kYellow};
}

// From the bottom up, so that each row knows which guides go on below it.
void draw_guides(Table& table, std::span<const size_t> depths, const Style& style) {
  std::vector<bool> continues;
  for (size_t row = depths.size(); row-- > 0;) {
    const size_t depth = depths[row];
    continues.resize(depth + 1);
    std::string guides;
    for (size_t level = 1; level < depth; ++level)
      guides += continues[level] ? style.pick("│ ", "| ") : "  ";
    if (depth > 0) guides += continues[depth] ? style.pick("├ ", "+ ") : style.pick("└ ", "` ");
    continues[depth] = true;
    table.prepend(row, guides);
  }
}

// Rows keep their whole paths, since those are what --select takes.
struct TreeRows {
  SummaryQueue& queue;
  Table& table;
  const SummaryVisitor& add_row;
  std::vector<size_t> depths;

  void add(const Node& node, const Path& path, size_t depth) {
    const auto* const items = node.items();
    const auto* const members = node.get<Struct>();
    const size_t size = items != nullptr ? items->size() : members != nullptr ? members->size() : 0;
    const bool has_row = size > 1 && !path.empty() && holds_values(node);
    const char* const kind = items != nullptr ? "list" : "struct";
    queue.add(node, path, [=, this](const std::optional<TensorSummary>& entry) {
      if (entry) add_row(*entry);
      if (has_row) table.add({{printable(path.text()), Color::kBold}, {kind, Color::kDim}});
      if (entry || has_row) depths.push_back(depth);
    });
    for (size_t i = 0; i < size; ++i) {
      add(items != nullptr ? (*items)[i] : (*members)[i].node,
          items != nullptr ? item_path(path, i) : member_path(path, (*members)[i].name),
          depth + (has_row ? 1 : 0));
    }
  }
};

}  // namespace

Cell non_finite_notes(const Statistics& statistics, DType dtype) {
  const size_t all = statistics.finite + statistics.nan + statistics.infinite();
  std::vector<std::string> parts;
  const auto note = [&](size_t count, std::string_view what) {
    if (count > 0)
      parts.push_back(
          fmt::format("{} {}", count == all && count > 1 ? "all" : with_commas(count), what));
  };
  note(statistics.nan, "NaN");
  note(statistics.positive_infinity, is_complex(dtype) ? "Inf" : "+Inf");
  note(statistics.negative_infinity, "-Inf");
  return {fmt::format("{}", fmt::join(parts, ", ")), Color::kRed};
}

Cell tensor_notes(const TensorSummary& entry, const Style& style) {
  if (!entry.tensor) return {entry.dtype ? "cut off" : "not decoded", Color::kYellow};
  return entry.statistics ? notes(*entry.tensor, *entry.statistics, style) : Cell();
}

Table make_tensor_table(const Node& tree, const SummaryOptions& options, const Style& style,
                        const SummaryVisitor& each, const SummaryVisitor& listed) {
  SummaryOptions drawn = options;
  drawn.sparklines = true;
  const Statistic* const added = added_statistic(options.listing);
  std::vector<Column> columns = tensor_columns(added);
  for (Column& column : columns) {
    if (lowercase(column.heading) == options.listing.sort) column.drop_order = 0;
  }
  Table table(std::move(columns));
  const SummaryVisitor add_row = [&](const TensorSummary& entry) {
    listed(entry);
    table.add(tensor_row(printable(entry.place.path.text()), entry, added, style));
  };
  if (!options.listing.is_default()) {
    summarize_all(tree, drawn, each, add_row);
    return table;
  }
  const SummaryVisitor count_and_add = [&](const TensorSummary& entry) {
    each(entry);
    add_row(entry);
  };
  SummaryQueue queue(tree, drawn);
  TreeRows rows = {queue, table, count_and_add};
  rows.add(tree, "", 0);
  queue.flush();
  draw_guides(table, rows.depths, style);
  return table;
}

Table make_group_table(std::span<const GroupRow> groups, const Style& style) {
  constexpr auto kLeft = Column::Align::kLeft;
  constexpr auto kRight = Column::Align::kRight;
  const std::vector<Column> columns = {
      {"NAME"},           {"DTYPE", kLeft, 3}, {"SHAPE"},          {"TENSORS", kRight, 4},
      {"PARAMS", kRight}, {"SIZE", kRight, 2}, {"MIN", kRight, 1}, {"MAX", kRight, 1},
      {"FLAGGED TENSORS"}};
  Table table(columns);
  std::vector<size_t> depths;
  for (const GroupRow& group : groups) {
    const Totals& totals = group.totals;
    std::string types;
    for (const auto& type : totals.by_type) types.append(types.empty() ? "" : "/") += type.first;
    table.add(
        {{printable(group.name), group.shape ? Color::kPlain : Color::kBold},
         {totals.by_type.size() > 2 || (totals.by_type.size() == 2 && types.size() > 12) ? "mixed"
                                                                                         : types},
         {group.shape ? format_shape(*group.shape) : ""},
         {with_commas(totals.all.tensors)},
         {short_count(totals.all.elements)},
         {human_size(totals.all.bytes)},
         {totals.min ? brief(*totals.min) : ""},
         {totals.max ? brief(*totals.max) : ""},
         group_notes(totals)});
    depths.push_back(group.depth);
  }
  draw_guides(table, depths, style);
  return table;
}

}  // namespace tenvert
