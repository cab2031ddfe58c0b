#include "document/nested_lists.h"

#include <algorithm>

#include "tensor/views.h"

namespace tenvert {
namespace {

Tensor block_at(const Tensor& values, size_t first, const Shape& shape) {
  return strided_view(values, shape, {static_cast<int64_t>(first), row_major_steps(shape, 1)});
}

// The list at `index` of `depth`: one tensor if its items are alike, and else a list of them.
Node ragged_item(const Ragged& column, size_t depth, size_t index) {
  const Ragged::Nesting& nesting = *column.nesting;
  if (depth == nesting.ends.size()) return {block_at(column.values, index, {})};
  auto [first, end] = nesting.extent(depth, index);
  Shape shape = {static_cast<int64_t>(end - first)};
  if (depth + 1 < nesting.ends.size() && first < end) {
    List list;
    for (size_t i = first; i < end; ++i) list.items.push_back(ragged_item(column, depth + 1, i));
    const auto* const model = list.items[0].get<Tensor>();
    const auto is_alike = [&](const Node& item) {
      return item.is<Tensor>() && item.get<Tensor>()->shape() == model->shape();
    };
    if (model == nullptr || !std::ranges::all_of(list.items, is_alike)) return {std::move(list)};
    shape.insert(shape.end(), model->shape().begin(), model->shape().end());
    for (size_t inner = depth + 1; inner < nesting.ends.size(); ++inner)
      first = first == 0 ? 0 : nesting.ends[inner][first - 1];
  }
  return {block_at(column.values, first, shape)};
}

// Visits only the rows that have a value, so that sparse columns cost no more than they hold.
void for_each_row(const Node& column, const std::function<void(size_t, Node)>& visit) {
  if (const auto* const ragged = column.get<Ragged>()) {
    const auto& present = ragged->nesting->present;
    for (size_t i = 0; i < (present ? present->size() : ragged->nesting->rows); ++i)
      visit(present ? (*present)[i] : i, ragged_item(*ragged, 0, i));
  } else if (const auto* const tensor = column.get<Tensor>()) {
    const Shape row(tensor->shape().begin() + 1, tensor->shape().end());
    const auto rows = static_cast<size_t>(tensor->shape()[0]);
    for (size_t i = 0; i < rows; ++i)
      visit(i, {block_at(*tensor, i * (tensor->count() / rows), row)});
  } else {
    List rows = as_nested_lists(column);
    for (size_t i = 0; i < rows.items.size(); ++i) {
      if (!rows.items[i].is<Empty>()) visit(i, std::move(rows.items[i]));
    }
  }
}

}  // namespace

List as_nested_lists(const Node& columns) {
  List rows;
  for_each_terminal(columns, {}, [&](const Node& column, const Path&) {
    rows.items.resize(std::max(rows.items.size(), row_count(column).value_or(0)));
  });
  if (const auto* const members = columns.get<Struct>()) {
    for (const Member& member : *members) {
      for_each_row(member.node, [&](size_t row, Node cell) {
        if (rows.items[row].is<Empty>()) rows.items[row].value = Struct();
        rows.items[row].get<Struct>()->push_back({member.name, std::move(cell)});
      });
    }
  } else if (const auto* const items = columns.items()) {
    for (const Node& item : *items) {
      for_each_row(item, [&](size_t row, Node cell) {
        if (rows.items[row].is<Empty>()) rows.items[row].value = List();
        rows.items[row].items()->push_back(std::move(cell));
      });
    }
  } else if (columns.values() != nullptr) {
    for_each_row(columns, [&](size_t row, Node cell) { rows.items[row] = std::move(cell); });
  }
  return rows;
}

}  // namespace tenvert
