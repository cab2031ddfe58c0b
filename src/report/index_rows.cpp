#include "report/index_rows.h"

#include <fmt/format.h>

#include "base/text.h"
#include "ops/stats/per_index.h"
#include "report/axis_line.h"
#include "report/numbers.h"
#include "report/summary.h"

namespace tenvert {
namespace {

Cell index_notes(const Statistics& statistics, const Tensor& tensor) {
  if (Cell notes = non_finite_notes(statistics, tensor.dtype()); !notes.text.empty()) return notes;
  const bool is_dead = statistics.finite > 1 && statistics.zeros == statistics.finite;
  return {is_dead ? "all zero" : "", Color::kYellow};
}

// The rows of a tensor's indices, with their statistics or else their largest values.
class IndexTable {
 public:
  IndexTable(const TensorSummary& entry, size_t axis, const SummaryOptions& options)
      : tensor_(entry.tensor.value()), axis_(axis), top_(options.top) {
    constexpr auto kRight = Column::Align::kRight;
    if (entry.takes(options.labels)) labels_ = options.labels;
    columns_.push_back({"INDEX", kRight});
    for (const Statistic& statistic : all_statistics()) {
      const bool is_key = statistic.key == options.per.value().listing.sort;
      // The notes tell of NaN and Inf.
      if (!is_key && (top_ > 0 || statistic.key == "nan" || statistic.key == "inf")) continue;
      shown_.push_back(&statistic);
      const int drop_order = std::max(1, static_cast<int>(shown_.size()) - 1);
      columns_.push_back({statistic.heading, kRight, is_key ? 0 : drop_order});
    }
    columns_.insert(columns_.end(), {{"RANK", kRight}, {"AT"}, {"VALUE"}, {"NOTES"}, {"LABEL"}});
  }

  const std::vector<Column>& columns() const { return columns_; }

  void add(size_t index, const Statistics& statistics, Table& table) const {
    Row row = {{std::to_string(index)}};
    for (const Statistic* const statistic : shown_) row.push_back({statistic->text(statistics)});
    Cell notes = index_notes(statistics, tensor_);
    const std::vector<size_t> top = top_positions_at(tensor_, axis_, index, top_);
    for (size_t rank = 0; rank < top.size(); ++rank) {
      const Shape at = unravel(top[rank], tensor_.shape());
      row.insert(row.end(), {{std::to_string(rank + 1)},
                             {format_shape(at)},
                             {exact(element_at(tensor_, top[rank]))},
                             std::exchange(notes, {}),
                             label(static_cast<size_t>(at.back()))});
      table.add(std::exchange(row, Row(1 + shown_.size())));
    }
    if (!top.empty()) return;
    row.resize(columns_.size() - 2);
    row.insert(row.end(), {notes, axis_ + 1 == tensor_.ndim() ? label(index) : Cell()});
    table.add(row);
  }

 private:
  Cell label(size_t index) const { return {labels_.empty() ? "" : printable(labels_[index])}; }

  const Tensor& tensor_;
  size_t axis_;
  size_t top_;
  std::span<const std::string> labels_;
  std::vector<const Statistic*> shown_;
  std::vector<Column> columns_;
};

}  // namespace

Statistics list_indices(const Tensor& tensor, size_t axis, const RowOrder& listing,
                        const IndexVisitor& each, const IndexVisitor& listed) {
  using Order = std::pair<long double, size_t>;  // the negated rank, and the index
  struct Ranked {
    Order order;
    Statistics statistics;
  };
  const Statistic* const key = find_statistic(listing.sort.value_or(""));
  std::vector<Ranked> best;  // a heap with the last on top
  Statistics whole =
      statistics_per_index(tensor, axis, [&](size_t index, const Statistics& statistics) {
        if (each) each(index, statistics);
        if (key == nullptr) {
          if (index < listing.limit) listed(index, statistics);
          return;
        }
        const Order order = {-key->rank(statistics), index};
        if (best.size() == listing.limit) {
          if (order > best.front().order) return;
          std::ranges::pop_heap(best, {}, &Ranked::order);
          best.pop_back();
        }
        best.push_back({order, statistics});
        std::ranges::push_heap(best, {}, &Ranked::order);
      });
  std::ranges::sort_heap(best, {}, &Ranked::order);
  for (const Ranked& row : best) listed(row.order.second, row.statistics);
  return whole;
}

std::vector<size_t> top_positions_at(const Tensor& tensor, size_t axis, size_t index,
                                     size_t count) {
  if (count == 0) return {};
  const Shape& shape = tensor.shape();
  size_t inner = 1;
  for (size_t i = axis + 1; i < shape.size(); ++i) inner *= static_cast<size_t>(shape[i]);
  std::vector<size_t> positions = top_positions(at_index(tensor, axis, index), count);
  for (size_t& at : positions)
    at = (at / inner * static_cast<size_t>(shape[axis]) + index) * inner + at % inner;
  return positions;
}

void write_index_rows(const TensorSummary& entry, const SummaryOptions& options, const Style& style,
                      const Sink& sink) {
  const PerAxis& per = options.per.value();
  const auto axis = entry.axis(per.axis);
  if (!axis) return sink(fmt::format("\nno numbers along an axis {}\n", per.axis));
  if (entry.count == 0) return;
  const auto size = static_cast<size_t>(entry.shape[*axis]);
  const IndexTable rows(entry, *axis, options);
  Table table(rows.columns());
  AxisLine line(*find_statistic(per.listing.sort.value_or("absmax")), size, style);
  const bool draws = per.draws_line && size > 1 && (options.top == 0 || per.listing.sort);
  list_indices(
      entry.tensor.value(), *axis, per.listing,
      [&](size_t index, const Statistics& statistics) {
        if (draws) line.add(index, statistics);
      },
      [&](size_t index, const Statistics& statistics) { rows.add(index, statistics, table); });
  sink("\n");
  table.write(style, "", sink);
  if (size > per.listing.limit)
    sink(fmt::format("and {} more\n", with_commas(size - per.listing.limit)));
  if (draws) sink(line.render(*axis));
}

}  // namespace tenvert
