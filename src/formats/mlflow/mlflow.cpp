#include "formats/mlflow/mlflow.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "encoding/json/array_writer.h"
#include "encoding/json/node_writer.h"
#include "formats/common/body.h"
#include "tensor/convert.h"
#include "tensor/scalar.h"

namespace tenvert {
namespace {

constexpr std::string_view kSplit = "dataframe_split";
constexpr std::string_view kRecords = "dataframe_records";
constexpr std::string_view kAzureSplit = "input_data";
constexpr std::array<std::string_view, 3> kSplitKeys = {"columns", "data", "index"};
// Python's json module reads the body.
constexpr Dialect kPythonDialect = {.bare_non_finite = true, .whole_floats = true};

struct FrameColumn {
  std::string name;
  std::vector<JsonValue> cells;
  // The row of each cell, if some rows may have none.
  std::vector<size_t> rows;
};

std::vector<FrameColumn> named_columns(JsonTree& tree, const JsonValue& names, const Path& path,
                                       Findings& findings) {
  std::vector<FrameColumn> columns;
  std::unordered_map<std::string_view, size_t> seen;
  for (const JsonValue& name : read_array(tree, names, path)) {
    // pandas numbers the columns that have no names.
    if (name.kind() != JsonKind::kNumber) read_string(name, path);
    if (++seen[name.text()] > 1) report_repeated_key(name, "", findings);
    columns.push_back({std::string(name.text())});
  }
  return columns;
}

void split_into_columns(JsonTree& tree, std::span<const JsonValue> rows, const Path& path,
                        std::vector<FrameColumn>& columns) {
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
}

// As in pandas, a key that a record lacks is a missing value.
std::vector<FrameColumn> record_columns(std::span<const JsonValue> records, Findings& findings) {
  const std::string path(kRecords);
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
  return columns;
}

std::vector<JsonValue> with_gaps_as_null(const FrameColumn& column,
                                         std::span<const JsonValue> records) {
  std::vector<JsonValue> cells;
  for (const JsonValue& record : records)
    cells.emplace_back(JsonKind::kNull, record.offset(), "null", 4);
  for (size_t i = 0; i < column.rows.size(); ++i) cells[column.rows[i]] = column.cells[i];
  return cells;
}

// A null among numbers is NaN.
Node read_column(NodeReader& reader, const std::string& name, std::vector<JsonValue> cells) {
  if (std::ranges::all_of(cells, [](const JsonValue& cell) {
        return cell.is_null() || cell.kind() == JsonKind::kNumber;
      })) {
    for (JsonValue& cell : cells) {
      if (cell.is_null()) cell = {JsonKind::kNumber, cell.offset(), "NaN", 3};
    }
  }
  return reader.read_rows(
      JsonValue(JsonKind::kArray, cells[0].offset(), cells.data(), cells.size()), name, name);
}

std::span<const JsonValue> frame_rows(JsonTree& tree, const JsonValue& rows, const Path& path) {
  const auto items = read_array(tree, rows, path);
  if (items.empty())
    refuse(Rule::kEmptyInput, {path, rows.offset()}, path.text() + " is empty",
           "add at least one row");
  return items;
}

// pandas' default index, 0, 1, 2 and so on, can be dropped without loss.
bool counts_rows(std::span<const JsonValue> index) {
  size_t row = 0;
  return std::ranges::all_of(
      index, [&](const JsonValue& label) { return label.text() == std::to_string(row++); });
}

// A table as pandas splits it, with no key around it.
bool is_bare_split(const JsonValue& body) {
  const JsonValue* const names = body.find("columns");
  const JsonValue* const data = body.find("data");
  const auto is_own = [](const JsonMember& one) {
    return std::ranges::count(kSplitKeys, one.name()) > 0;
  };
  if (names == nullptr || data == nullptr || !names->is_array() ||
      !std::ranges::all_of(body.members(), is_own))
    return false;
  const auto first_row = data->first_item();
  const bool has_rows =
      data->is_run() ? data->run().shape.size() > 1 : first_row && first_row->is_array();
  if (!has_rows || !names->is_run())
    return has_rows && names->first_item() && names->first_item()->is_scalar();
  // Numbers as names may as well be a tensor called `columns`, unless there is one for each cell.
  const int64_t width = data->is_run()        ? data->run().shape[1]
                        : first_row->is_run() ? first_row->run().shape[0]
                                              : std::ssize(first_row->items());
  return names->run().shape == Shape{width} &&
         (names->run().has_quotes || !names->run().has_fractions);
}

Document read_frame(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  Document document = {.role = Role::kRequest};
  const bool is_azure = body.find(kSplit) == nullptr && body.find(kAzureSplit) != nullptr;
  const bool is_bare = !is_azure && body.find(kSplit) == nullptr &&
                       body.find(kRecords) == nullptr && body.find("columns") != nullptr;
  const std::string key(is_bare ? "" : is_azure ? kAzureSplit : kSplit);
  const JsonValue* const records = body.find(kRecords);
  if (records != nullptr && body.find(key) != nullptr) {
    refuse(Rule::kWrongField, {std::string(kRecords), records->offset()},
           fmt::format("the body has both '{}' and '{}'", key, kRecords), "keep one of them");
  }
  if (is_bare) {
    context.judge().report(Topic::kBareTable, Rule::kServerRejects, {"", body.offset()},
                           "a table without 'dataframe_split' around it",
                           Hint("`tenvert convert {}` adds it", Option{Flag::kTo, "mlflow"}));
  } else {
    if (const JsonValue* const parameters = body.find("params"))
      document.fields.push_back({FieldKind::kParameters, "params", read_parameters(*parameters)});
    keep_other_members(tree, body, std::to_array<std::string_view>({key, kRecords, "params"}),
                       document, context.findings);
  }
  std::vector<FrameColumn> columns;
  std::span<const JsonValue> sparse_rows;
  if (records != nullptr) {
    sparse_rows = frame_rows(tree, *records, std::string(kRecords));
    columns = record_columns(sparse_rows, context.findings);
  } else {
    const JsonValue frame = is_bare ? body : required_member(body, key, "");
    const JsonValue data = required_member(frame, "data", key);
    const Path path = member_path(key, "data");
    check_keys(frame, kSplitKeys, key, context.findings);
    if (const JsonValue* const index = frame.find("index");
        index != nullptr && !counts_rows(read_array(tree, *index, member_path(key, "index")))) {
      document.add_dropped_field("index", compact_text(*index));
    }
    const JsonValue* const names = frame.find("columns");
    const auto rows = frame_rows(tree, data, path);
    if (names == nullptr) {
      document.root = node_reader(tree, kPythonDialect, document, context).read_rows(data, path);
      return document;
    }
    columns = named_columns(tree, *names, member_path(key, "columns"), context.findings);
    split_into_columns(tree, rows, path, columns);
  }
  if (columns.empty()) refuse(Rule::kEmptyInput, {"", body.offset()}, "the table has no columns");
  std::vector<std::string> labels(columns.size());
  std::ranges::transform(columns, labels.begin(), &FrameColumn::name);
  ReadOptions options = context.options;
  // A float holds the numbers of any column, which an integer need not.
  if (const auto only = only_input_dtype(labels, options);
      only && is_float(*only) && !options.dtype)
    options.dtype = only;
  NodeReader reader =
      node_reader(tree, kPythonDialect, document, {context.input, options, context.findings});
  Struct members;
  for (FrameColumn& column : columns) {
    auto cells =
        sparse_rows.empty() ? std::move(column.cells) : with_gaps_as_null(column, sparse_rows);
    members.push_back({column.name, read_column(reader, column.name, std::move(cells))});
  }
  document.root = {std::move(members), body.offset()};
  return document;
}

bool has_missing_number(const Tensor& tensor) {
  return tensor.ndim() == 1 && is_float(tensor.dtype()) &&
         find_element<double>(converted(tensor, DType::kFloat64),
                              [](double value) { return std::isnan(value); });
}

// Cell by cell, which only a table with missing numbers needs.
void write_with_nulls(JsonWriter& json, const std::vector<Leaf>& columns) {
  std::vector<ArrayWriter> writers;
  std::vector<bool> has_gaps;
  for (const auto& [place, tensor] : columns) {
    const bool is_bytes = tensor.dtype() == DType::kBytes;
    writers.emplace_back(tensor, NumberStyle{.space_after_comma = json.spaced()},
                         is_bytes ? TextStyle::kBase64Object : TextStyle::kString);
    has_gaps.push_back(has_missing_number(tensor));
  }
  const auto rows = static_cast<size_t>(columns[0].tensor.shape()[0]);
  json.array([&] {
    for (size_t row = 0; row < rows; ++row) {
      json.array([&] {
        for (size_t k = 0; k < columns.size(); ++k) {
          const Tensor& tensor = columns[k].tensor;
          if (has_gaps[k] && std::isnan(to_double(element_at(tensor, row)))) {
            json.null();
          } else {
            writers[k].write(json, row * (tensor.count() / rows),
                             std::span(tensor.shape()).subspan(1));
          }
        }
      });
    }
  });
}

JsonBody write_frame(const Document& document, const WriteContext& context) {
  common_row_count(document.root);
  const bool is_named = document.root.is<Struct>();
  const std::vector<Leaf> columns = leaves(document.root);
  Rows in_order;
  for (const Leaf& column : columns) in_order.items.push_back({column.tensor, column.place.offset});
  const Node rows = is_named ? Node{std::move(in_order)} : document.root;
  check_rows(rows, context.findings);
  const bool has_nulls =
      is_named && std::ranges::any_of(columns, has_missing_number, &Leaf::tensor);
  return [=](JsonWriter& json) {
    json.object([&] {
      json.key(kSplit).object([&] {
        if (is_named) {
          json.key("columns").array([&] {
            for (const Leaf& column : columns) json.string(column.place.path.text());
          });
        }
        json.key("data");
        has_nulls ? write_with_nulls(json, columns) : write_rows(json, rows);
      });
      if (const Node* const parameters = document.parameters();
          parameters != nullptr && !parameters->is<Empty>()) {
        json.key("params").raw(nested_text(*parameters));
      }
      write_other_members(json, document);
    });
  };
}

bool probe_frame(const JsonValue& body) {
  const JsonValue* const azure = body.find(kAzureSplit);
  return is_bare_split(body) || body.find(kSplit) != nullptr || body.find(kRecords) != nullptr ||
         (azure != nullptr && azure->find("columns") != nullptr && azure->find("data") != nullptr);
}

}  // namespace

constexpr Schema kMlflow = {
    .name = "mlflow",
    .description = "MLflow's dataframe_split; dataframe_records is read too",
    .role = Role::kRequest,
    .capabilities = {Layout::kColumns,
                     kAllDTypes - kComplexDTypes,
                     {FieldKind::kParameters, FieldKind::kJsonMember}},
    .is_table = true,
    .states_no_dtypes = true,
    .fits_json = probe_frame,
    .json = JsonCodec{read_frame, write_frame},
};

}  // namespace tenvert
