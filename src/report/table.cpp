#include "report/table.h"

#include <algorithm>
#include <utility>

namespace tenvert {
namespace {

constexpr size_t kGap = 2;
// The first and the last column shrink to these before another column goes.
constexpr size_t kComfortableWidth = 36;
constexpr size_t kLeastWidth = 16;

// 0 for a column that is left out.
std::vector<size_t> choose_widths(const std::vector<Column>& columns, const std::vector<Row>& rows,
                                  size_t limit) {
  std::vector<size_t> widths(columns.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (!row[i].text.empty())
        widths[i] = std::max({widths[i], display_width(row[i].text), columns[i].heading.size()});
    }
  }
  const auto total = [&] {
    size_t sum = 0;
    for (const size_t width : widths) sum += width == 0 ? 0 : width + kGap;
    return sum - std::min(sum, kGap);
  };
  const std::vector<size_t> whole = widths;
  widths.front() = std::min(whole.front(), kComfortableWidth);
  widths.back() = std::min(whole.back(), kLeastWidth);
  for (int rank = std::ranges::max(columns, {}, &Column::dispensable).dispensable;
       rank > 0 && total() > limit; --rank) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].dispensable == rank) widths[i] = 0;
    }
  }
  // One wide column should not cost the narrow ones that went before it.
  for (size_t i = 0; i < columns.size(); ++i) {
    if (widths[i] == 0 && columns[i].dispensable > 1 && total() + kGap + whole[i] <= limit)
      widths[i] = whole[i];
  }
  widths.front() = std::min(whole.front(), kLeastWidth);
  for (const size_t i : {size_t{0}, widths.size() - 1}) {
    widths[i] += std::min(whole[i] - widths[i], limit - std::min(limit, total()));
  }
  return widths;
}

}  // namespace

std::string render_table(const std::vector<Column>& columns, const std::vector<Row>& rows,
                         const Style& style, std::string_view indent) {
  const std::vector<size_t> widths = choose_widths(columns, rows, style.width - indent.size());
  std::string table;
  const auto render_row = [&](const Row& row) {
    table += indent;
    size_t spaces = 0;  // held back, so that no line ends in them
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string text =
          shortened(row[i].text, widths[i], style, i == 0 ? Keep::kEnd : Keep::kStart);
      const size_t padding = widths[i] - std::min(widths[i], display_width(text));
      const bool right = columns[i].align == Column::Align::kRight;
      spaces += right ? padding : 0;
      if (!text.empty())
        table.append(std::exchange(spaces, 0), ' ').append(style.paint(row[i].ink, text));
      spaces += kGap + (right ? 0 : padding);
    }
    table += '\n';
  };
  Row headings;
  for (const Column& column : columns) headings.push_back({std::string(column.heading), Ink::kDim});
  if (std::ranges::any_of(columns, [](const Column& column) { return !column.heading.empty(); }))
    render_row(headings);
  std::ranges::for_each(rows, render_row);
  return table;
}

}  // namespace tenvert
