#include "report/table.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "report/short_names.h"

namespace tenvert {
namespace {

constexpr size_t kGap = 2;
// The first column shrinks to these widths before another column is left out.
constexpr size_t kComfortableWidth = 36;
constexpr size_t kLeastWidth = 16;

struct CellView {
  std::string_view text;
  Color ink;
};

void unpack(std::string_view packed, std::vector<CellView>& row) {
  row.clear();
  while (!packed.empty()) {
    const size_t end = packed.find('\n');
    row.push_back({packed.substr(1, end - 1), static_cast<Color>(packed[0] - 'a')});
    packed.remove_prefix(end + 1);
  }
}

}  // namespace

void Table::add(const Row& row) {
  std::string packed;
  packed.reserve(std::transform_reduce(row.begin(), row.end(), 2 * row.size(), std::plus(),
                                       [](const Cell& cell) { return cell.text.size(); }));
  for (const Cell& cell : row) {
    packed.append(1, static_cast<char>('a' + static_cast<int>(cell.ink))).append(cell.text) += '\n';
  }
  if (row.empty()) packed = "a\n";

  rows_.push_back(std::move(packed));
}

void Table::prepend(size_t row, std::string_view text) {
  rows_.at(row).insert(1, text);
  prepended_.resize(rows_.size());
  prepended_[row] += static_cast<uint32_t>(text.size());
}

// What was prepended to a row's first cell, and the cell's own text.
std::pair<std::string_view, std::string_view> Table::first_cell(size_t row) const {
  const std::string_view cell = std::string_view(rows_[row]).substr(1, rows_[row].find('\n') - 1);
  const size_t own = row < prepended_.size() ? prepended_[row] : 0;
  return {cell.substr(0, own), cell.substr(own)};
}

// 0 for a column that is left out.
std::vector<size_t> Table::choose_widths(size_t limit) const {
  std::vector<size_t> widths(columns_.size());
  std::vector<CellView> row;
  for (const std::string& packed : rows_) {
    unpack(packed, row);
    for (size_t i = 0; i < row.size(); ++i) {
      if (!row[i].text.empty())
        widths[i] = std::max({widths[i], display_width(row[i].text), columns_[i].heading.size()});
    }
  }
  const auto total = [&] {
    size_t sum = 0;
    for (const size_t width : widths) sum += width == 0 ? 0 : width + kGap;
    return sum - std::min(sum, kGap);
  };
  const std::vector<size_t> whole = widths;
  widths.front() = std::min(whole.front(), kComfortableWidth);
  widths.back() = std::min(whole.back(), columns_.back().least_width);
  for (int rank = std::ranges::max(columns_, {}, &Column::drop_order).drop_order;
       rank > 1 && total() > limit; --rank) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].drop_order == rank) widths[i] = 0;
    }
  }
  // One wide column should not cost the narrow ones that went before it.
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (widths[i] == 0 && columns_[i].drop_order > 1 && total() + kGap + whole[i] <= limit)
      widths[i] = whole[i];
  }
  widths.front() = std::min(whole.front(), kLeastWidth);
  if (total() > limit) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].drop_order == 1) widths[i] = 0;
    }
  }
  for (const size_t i : {size_t{0}, widths.size() - 1}) {
    widths[i] += std::min(whole[i] - widths[i], limit - std::min(limit, total()));
  }
  return widths;
}

void Table::write(const Style& style, std::string_view indent, const Sink& sink) const {
  const std::vector<size_t> widths = choose_widths(style.width - indent.size());
  std::string table;
  std::vector<CellView> row;
  const auto render_row = [&] {
    table += indent;
    size_t spaces = 0;  // held back, so that no line ends in them
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string text =
          shortened(row[i].text, widths[i], style, i == 0 ? Keep::kBothEnds : Keep::kStart);
      const size_t padding = widths[i] - std::min(widths[i], display_width(text));
      const bool right = columns_[i].align == Column::Align::kRight;
      spaces += right ? padding : 0;
      if (!text.empty())
        table.append(std::exchange(spaces, 0), ' ').append(style.paint(row[i].ink, text));
      spaces += kGap + (right ? 0 : padding);
    }
    table += '\n';
    if (table.size() > size_t{64} << 10) sink(std::exchange(table, ""));
  };
  for (const Column& column : columns_) row.push_back({column.heading, Color::kDim});
  if (std::ranges::any_of(columns_, [](const Column& column) { return !column.heading.empty(); }))
    render_row();
  std::optional<ShortNames> names;
  for (size_t i = 0; i < rows_.size(); ++i) {
    unpack(rows_[i], row);
    std::string short_name;
    if (display_width(row[0].text) > widths[0]) {
      if (!names) {
        names.emplace();
        for (size_t other = 0; other < rows_.size(); ++other) names->add(first_cell(other).second);
      }
      const auto [guides, name] = first_cell(i);
      const size_t room = widths[0] - std::min(widths[0], display_width(guides));
      short_name = std::string(guides) + names->shorten(name, room, style);
      row[0].text = short_name;
    }
    render_row();
  }
  sink(table);
}

std::string render_table(const std::vector<Column>& columns, const std::vector<Row>& rows,
                         const Style& style, std::string_view indent) {
  Table table(columns);
  for (const Row& row : rows) table.add(row);
  return emit_to_string([&](const Sink& sink) { table.write(style, indent, sink); });
}

}  // namespace tenvert
