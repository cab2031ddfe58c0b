#include "formats/mlflow/frame.h"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "formats/common/body.h"

namespace tenvert::mlflow {

std::vector<JsonValue> Frame::take_cells(size_t index) {
  FrameColumn& column = columns[index];
  if (records.empty()) return std::move(column.cells);
  std::vector<JsonValue> cells;
  for (const JsonValue& record : records)
    cells.emplace_back(JsonKind::kNull, record.offset(), "null", 4);
  for (size_t i = 0; i < column.rows.size(); ++i) cells[column.rows[i]] = column.cells[i];
  return cells;
}

std::optional<Place> Frame::first_gap(size_t index) const {
  const std::vector<size_t>& rows = columns[index].rows;
  for (size_t row = 0; row < records.size(); ++row) {
    if (row >= rows.size() || rows[row] != row)
      return Place{item_path(path, row), records[row].offset()};
  }
  return std::nullopt;
}

std::span<const JsonValue> frame_rows(JsonTree& tree, const JsonValue& rows, const Path& path) {
  const auto items = read_array(tree, rows, path);
  if (items.empty())
    refuse(Rule::kEmptyInput, {path, rows.offset()}, path.text() + " is empty",
           "add at least one row");
  return items;
}

Frame record_frame(std::span<const JsonValue> records, const Path& path, Findings& findings) {
  std::vector<FrameColumn> columns;
  std::unordered_map<std::string_view, size_t> positions;
  size_t values = 0;
  for (const JsonValue& record : records) {
    for (const JsonMember& member : record.members()) {
      if (positions.try_emplace(member.name(), columns.size()).second)
        columns.push_back({std::string(member.name())});
      ++values;
    }
  }
  // Each gap becomes a value, so their number must not grow faster than the file.
  const size_t most_gaps = (size_t{1} << 21) + 32 * values;
  if (columns.size() * records.size() > values + most_gaps) {
    refuse(Rule::kLimit, {path, records[0].offset()},
           fmt::format("the records have {} and lack {}", counted(values, "value"),
                       with_commas(columns.size() * records.size() - values)),
           "give every record the same keys");
  }
  for (size_t row = 0; row < records.size(); ++row) {
    const JsonValue& record = records[row];
    if (!record.is_object()) {
      refuse(Rule::kValueType, {item_path(path, row), record.offset()},
             "expected an object, found " + record.describe(),
             "rows that are arrays go under dataframe_split");
    }
    check_unique_keys(record, item_path(path, row), findings);
    for (const JsonMember& member : record.members()) {
      FrameColumn& column = columns[positions[member.name()]];
      column.cells.push_back(member.value);
      column.rows.push_back(row);
    }
  }
  return {std::move(columns), records, path};
}

Frame split_frame(JsonTree& tree, std::span<const JsonValue> rows, const Path& path,
                  std::vector<FrameColumn> columns) {
  if (columns.empty()) {
    if (!rows[0].is_array()) return {{{"0", {rows.begin(), rows.end()}}}};
    columns.resize(tree.expand(rows[0]).items().size());
    for (size_t k = 0; k < columns.size(); ++k) columns[k].name = std::to_string(k);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto cells = read_array(tree, rows[i], item_path(path, i));
    if (cells.size() != columns.size()) {
      refuse(Rule::kRagged, {item_path(path, i), rows[i].offset()},
             fmt::format("this row has {}, but the table has {}", counted(cells.size(), "value"),
                         counted(columns.size(), "column")),
             "write null for a missing number");
    }
    for (size_t k = 0; k < cells.size(); ++k) columns[k].cells.push_back(cells[k]);
  }
  return {std::move(columns)};
}

Struct read_inputs(Frame frame, CellReader& reader) {
  Struct members;
  for (size_t k = 0; k < frame.columns.size(); ++k) {
    const std::string& name = frame.columns[k].name;
    const TensorSpec* const spec = reader.spec_of(name, k);
    const auto gap = frame.first_gap(k);
    const std::vector<JsonValue> cells = frame.take_cells(k);
    const size_t offset = cells[0].offset();
    members.push_back(
        {name, gap && !reader.allows_gaps(spec, *gap)
                   ? Node{Invalid{}, offset}
                   : reader.read(spec, array_of(cells, offset), member_path("", name))});
  }
  return members;
}

}  // namespace tenvert::mlflow
