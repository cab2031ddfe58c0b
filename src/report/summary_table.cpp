#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "report/numbers.h"
#include "report/summary.h"
#include "report/table.h"

namespace tenvert {
namespace {

constexpr size_t kSparklineBins = 10;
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
  if (tensor.count() == 0) return {"empty", Ink::kDim};
  if (is_text(tensor.dtype())) return text_notes(tensor, statistics, style);
  std::vector<std::string> loud;
  const auto note = [&](size_t count, std::string_view what) {
    if (count > 0)
      loud.push_back(fmt::format(
          "{} {}", count == tensor.count() && count > 1 ? "all" : with_commas(count), what));
  };
  note(statistics.nan, "NaN");
  note(statistics.positive_infinity, is_complex(tensor.dtype()) ? "Inf" : "+Inf");
  note(statistics.negative_infinity, "-Inf");
  if (!loud.empty() || !statistics.min || !statistics.max)
    return {fmt::format("{}", fmt::join(loud, ", ")), Ink::kRed};
  if (tensor.count() == 1) return {exact(element_at(tensor, 0))};
  const bool constant = statistics.min->position == statistics.max->position;
  if (tensor.dtype() == DType::kBool) {
    if (constant) return {statistics.mean == 0 ? "all false" : "all true"};
    return {with_commas(static_cast<size_t>(
                std::llround(statistics.mean * static_cast<double>(tensor.count())))) +
            " true"};
  }
  if (constant && statistics.mean == 0) return {"all zero", Ink::kYellow};
  if (is_complex(tensor.dtype())) return {"magnitudes", Ink::kDim};
  return {constant ? "constant" : "", Ink::kYellow};
}

Row tensor_row(const std::string& name, const Summarized& entry, const Style& style) {
  const Tensor& tensor = entry.leaf.tensor;
  Row row = {{name},
             {std::string(name_of(tensor.dtype()))},
             {format_shape(entry.shape)},
             {human_size(tensor.nbytes())}};
  const auto& statistics = entry.statistics;
  if (statistics && statistics->min && statistics->max && tensor.count() > 1 &&
      tensor.dtype() != DType::kBool && !is_text(tensor.dtype())) {
    row.insert(row.end(),
               {{brief(statistics->min->value)},
                {sparkline(histogram(tensor, *statistics, kSparklineBins), style), Ink::kCyan},
                {brief(statistics->max->value)},
                {brief(statistics->mean)},
                {brief(statistics->std)}});
  }
  row.resize(9);
  row.push_back({entry.checksum ? fmt::format("{:08x}", *entry.checksum) : ""});
  row.push_back(statistics ? notes(tensor, *statistics, style) : Cell());
  return row;
}

std::vector<Column> tensor_columns() {
  constexpr auto kLeft = Column::Align::kLeft;
  constexpr auto kRight = Column::Align::kRight;
  return {{"NAME"},           {"DTYPE"},
          {"SHAPE"},          {"SIZE", kRight, 5},
          {"MIN", kRight, 1}, {"HISTOGRAM", kLeft, 2},
          {"MAX", kRight, 1}, {"MEAN", kRight, 3},
          {"STD", kRight, 4}, {"CRC32"},
          {"NOTES"}};
}

// Rows keep their whole paths, since those are what --select takes.
struct TreeRows {
  const SummaryOptions& options;
  const Style& style;
  const std::function<void(const Summarized&)>& visit;
  Table table{tensor_columns()};
  std::vector<size_t> depths;

  void add(const Node& node, const std::string& path, size_t depth) {
    if (const auto entry = summarize(node, path, options)) {
      visit(*entry);
      table.add(tensor_row(printable(path), *entry, style));
      depths.push_back(depth);
    }
    const auto* const items = node.items();
    const auto* const members = node.get<Struct>();
    const size_t size = items != nullptr ? items->size() : members != nullptr ? members->size() : 0;
    const bool has_row = size > 1 && !path.empty() && holds_values(node);
    if (has_row) {
      table.add({{printable(path), Ink::kBold}, {items != nullptr ? "list" : "struct", Ink::kDim}});
      depths.push_back(depth);
    }
    for (size_t i = 0; i < size; ++i) {
      add(items != nullptr ? (*items)[i] : (*members)[i].node,
          items != nullptr ? item_path(path, i) : member_path(path, (*members)[i].name),
          depth + (has_row ? 1 : 0));
    }
  }

  // From the bottom up, so that each row knows which guides go on below it.
  void draw_guides() {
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
};

}  // namespace

Table make_tensor_table(const Node& tree, const SummaryOptions& options, const Style& style,
                        const std::function<void(const Summarized&)>& visit) {
  TreeRows rows = {options, style, visit};
  rows.add(tree, "", 0);
  rows.draw_guides();
  return std::move(rows.table);
}

}  // namespace tenvert
