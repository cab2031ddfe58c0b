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
  return {
      fmt::format("{}{} bytes each: {}, ...", least, least == most ? "" : " to " + most, sample)};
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
             {format_shape(tensor.shape())},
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

// Rows keep their whole paths, since those are what --select takes.
class TreeRows {
 public:
  TreeRows(const Summary& summary, const Style& style)
      : remaining_(summary.tensors), style_(style) {
    add(summary.tree, "", 0);
  }

  std::vector<Row> rows() && {
    std::vector<Row> rows(branches_.size());
    // From the bottom up, so that each row knows which guides go on below it.
    std::vector<bool> continues;
    for (size_t i = branches_.size(); i-- > 0;) {
      const size_t depth = branches_[i].depth;
      continues.resize(depth + 1);
      std::string guides;
      for (size_t level = 1; level < depth; ++level)
        guides += continues[level] ? style_.pick("│ ", "| ") : "  ";
      if (depth > 0) guides += continues[depth] ? style_.pick("├ ", "+ ") : style_.pick("└ ", "` ");
      continues[depth] = true;
      rows[i] = std::move(branches_[i].row);
      rows[i][0].text.insert(0, guides);
    }
    return rows;
  }

 private:
  struct Branch {
    size_t depth;
    Row row;
  };

  void add(const Node& node, const std::string& path, size_t depth) {
    if (node.is<Tensor>() && !remaining_.empty() && remaining_[0].leaf.place.path == path) {
      branches_.push_back({depth, tensor_row(printable(path), remaining_[0], style_)});
      remaining_ = remaining_.subspan(1);
    }
    const auto* const list = node.get<List>();
    const auto* const members = node.get<Struct>();
    const size_t size = list != nullptr      ? list->items.size()
                        : members != nullptr ? members->size()
                                             : 0;
    const bool has_row = size > 1 && !path.empty();
    if (has_row)
      branches_.push_back(
          {depth,
           {{printable(path), Ink::kBold}, {list != nullptr ? "list" : "struct", Ink::kDim}}});
    const size_t before = branches_.size();
    for (size_t i = 0; i < size; ++i) {
      add(list != nullptr ? list->items[i] : (*members)[i].node,
          list != nullptr ? item_path(path, i) : member_path(path, (*members)[i].name),
          depth + (has_row ? 1 : 0));
    }
    if (has_row && branches_.size() == before) branches_.pop_back();
  }

  std::span<const Summarized> remaining_;
  const Style& style_;
  std::vector<Branch> branches_;
};

}  // namespace

std::string render_tensor_table(const Summary& summary, const Style& style) {
  constexpr auto kLeft = Column::Align::kLeft;
  constexpr auto kRight = Column::Align::kRight;
  return render_table({{"NAME"},
                       {"DTYPE"},
                       {"SHAPE"},
                       {"SIZE", kRight, 5},
                       {"MIN", kRight, 1},
                       {"HISTOGRAM", kLeft, 2},
                       {"MAX", kRight, 1},
                       {"MEAN", kRight, 3},
                       {"STD", kRight, 4},
                       {"CRC32"},
                       {"NOTES"}},
                      TreeRows(summary, style).rows(), style);
}

}  // namespace tenvert
