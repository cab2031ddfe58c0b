#include "formats/mlflow/mlflow.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "formats/common/body.h"
#include "formats/common/keys.h"
#include "formats/mlflow/frame.h"
#include "formats/mlflow/invocation.h"
#include "formats/mlflow/writer.h"
#include "models/mlflow/check.h"
#include "tensor/text_builder.h"

namespace tenvert {
namespace mlflow {
namespace {

constexpr std::string_view kRecords = "dataframe_records";
constexpr std::string_view kAzureSplit = "input_data";
constexpr std::array<std::string_view, 3> kSplitKeys = {"columns", "data", "index"};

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

// The key of the body's data; empty for a table with none around it, and for a bare row.
std::string_view data_key(const JsonValue& body, bool has_signature) {
  std::string_view found;
  for (const std::string_view key :
       std::to_array<std::string_view>({kSplit, kRecords, "inputs", "instances"})) {
    const JsonValue* const value = body.find(key);
    if (value == nullptr || (!has_signature && !key.starts_with("dataframe"))) continue;
    if (!found.empty()) {
      refuse(Rule::kWrongField, {key, value->offset()},
             fmt::format("the body has both '{}' and '{}'", found, key), "keep one of them");
    }
    found = key;
  }
  if (!found.empty()) return found;
  if (body.find(kAzureSplit) != nullptr) return kAzureSplit;
  const bool is_row = has_signature && has_any_key(body, {"messages", "prompt", "input"});
  return is_row || body.find("columns") != nullptr ? "" : kSplit;
}

Tensor from_base64(const Tensor& cells, const Place& place) {
  if (!is_text(cells.dtype())) return cells;
  TextBuilder<InMemory> decoded;
  cells.for_each_text([&](std::string_view cell) {
    decoded.add(decode_base64(
        {JsonKind::kString, place.offset.value_or(0), cell.data(), cell.size()}, place.path));
  });
  return std::move(decoded).finish({DType::kBytes, cells.shape()});
}

// A null among numbers is NaN, and bytes are base64.
Node read_column(NodeReader& reader, const std::string& name, std::vector<JsonValue> cells,
                 bool is_binary) {
  if (std::ranges::all_of(cells, [](const JsonValue& cell) {
        return cell.is_null() || cell.kind() == JsonKind::kNumber;
      })) {
    for (JsonValue& cell : cells) {
      if (cell.is_null()) cell = {JsonKind::kNumber, cell.offset(), "NaN", 3};
    }
  }
  std::vector<std::string> decoded(is_binary ? cells.size() : 0);
  for (size_t row = 0; row < decoded.size(); ++row) {
    if (!cells[row].is_string()) continue;
    decoded[row] = decode_base64(cells[row], item_path(name, row));
    cells[row] = {JsonKind::kString, cells[row].offset(), decoded[row].data(), decoded[row].size()};
  }
  return reader.read_rows(array_of(cells, cells[0].offset()), name, name);
}

Struct read_columns(JsonTree& tree, Frame frame, Document& document, const ReadContext& context) {
  std::vector<std::string> labels(frame.columns.size());
  std::ranges::transform(frame.columns, labels.begin(), &FrameColumn::name);
  ReadOptions options = context.options;
  // A float holds the numbers of any column, which an integer need not.
  if (const auto only = only_input_dtype(labels, options);
      only && is_float(*only) && !options.dtype)
    options.dtype = only;
  NodeReader reader =
      node_reader(tree, kPythonDialect, document, {context.input, options, context.findings});
  Struct members;
  for (const std::string& name : labels) {
    const auto named = dtype_at(options.named_dtypes, name);
    const bool is_binary = (named ? named : options.dtype) == DType::kBytes;
    members.push_back(
        {name, read_column(reader, name, frame.take_cells(members.size()), is_binary)});
  }
  return members;
}

void read_table(JsonTree& tree, const JsonValue& body, std::string_view key, Document& document,
                const ReadContext& context) {
  const Signature* const signature = mlflow_signature(context.options.expected);
  const JsonValue table = key.empty() ? body : required_member(body, key, "");
  Frame frame;
  if (key == kRecords) {
    frame = record_frame(frame_rows(tree, table, key), key, context.findings);
  } else {
    const JsonValue data = required_member(table, "data", key);
    const Path path = member_path(key, "data");
    check_keys(table, kSplitKeys, key, context.findings);
    const auto rows = frame_rows(tree, data, path);
    if (const JsonValue* const index = table.find("index")) {
      const auto labels = read_array(tree, *index, member_path(key, "index"));
      if (signature != nullptr && labels.size() != rows.size() && rows.size() > 1) {
        refuse(Rule::kElementCount, {member_path(key, "index"), index->offset()},
               fmt::format("the index has {}, but the table has {}",
                           counted(labels.size(), "label"), counted(rows.size(), "row")),
               "leave the index out");
      }
      if (!counts_rows(labels)) document.add_dropped_field("index", compact_text(*index));
    }
    if (const JsonValue* const names = table.find("columns")) {
      auto columns = named_columns(tree, *names, member_path(key, "columns"), context.findings);
      if (!columns.empty()) frame = split_frame(tree, rows, path, std::move(columns));
    } else if (signature != nullptr) {
      frame = split_frame(tree, rows, path);
    } else {
      document.root = node_reader(tree, kPythonDialect, document, context).read_rows(data, path);
      if (context.options.dtype == DType::kBytes) transform_tensors(document.root, {}, from_base64);
      return;
    }
  }
  if (frame.columns.empty())
    refuse(Rule::kEmptyInput, {"", body.offset()}, "the table has no columns");
  if (signature == nullptr) {
    document.root = {read_columns(tree, std::move(frame), document, context), body.offset()};
  } else {
    CellReader cells(tree, *signature, Parser::kPandas, context);
    document.root = {read_inputs(std::move(frame), cells), body.offset()};
  }
}

Document read_body(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  const Signature* const signature = mlflow_signature(context.options.expected);
  const std::string_view key = data_key(body, signature != nullptr);
  if (key.empty() && body.find("columns") == nullptr)
    return read_bare_row(tree, body, *signature, context);
  if (key.empty() || key == kAzureSplit) {
    context.judge().report(Topic::kBareTable, Rule::kServerRejects, {"", body.offset()},
                           "a table without 'dataframe_split' around it",
                           Hint("`tenvert convert {}` adds it", Option{Flag::kTo, "mlflow"}));
  }
  const bool is_table = key != "inputs" && key != "instances";
  if (signature != nullptr && signature->enforcement == Signature::Enforcement::kTypeHints &&
      key != "inputs" && context.options.server == nullptr) {
    context.findings.error(Rule::kWrongField, {key, body.offset()},
                           "for a model with type hints, MLflow's server reads only 'inputs'",
                           "send the list under that key");
  }
  Document document = {.role = Role::kRequest};
  if (!key.empty()) {
    if (const JsonValue* const parameters = body.find("params"))
      document.fields.push_back(
          {FieldKind::kParameters, "params", read_placed_parameters(*parameters)});
    keep_other_members(
        tree, body,
        std::to_array<std::string_view>({key == kRecords ? kSplit : key, kRecords, "params"}),
        document, context.findings);
  }
  if (is_table) {
    read_table(tree, body, key, document, context);
  } else {
    document.root = read_invocation(tree, *body.find(key), key, *signature, context);
  }
  return document;
}

bool probe_frame(const JsonValue& body) {
  const JsonValue* const azure = body.find(kAzureSplit);
  return is_bare_split(body) || body.find(kSplit) != nullptr || body.find(kRecords) != nullptr ||
         (azure != nullptr && azure->find("columns") != nullptr && azure->find("data") != nullptr);
}

}  // namespace
}  // namespace mlflow

constexpr Schema kMlflow = {
    .name = "mlflow",
    .description = "MLflow's dataframe_split; dataframe_records is read too",
    .role = Role::kRequest,
    .capabilities = {Layout::kColumns,
                     kAllDTypes - kComplexDTypes,
                     {FieldKind::kParameters, FieldKind::kJsonMember}},
    .is_table = true,
    .states_no_dtypes = true,
    .fits_json = mlflow::probe_frame,
    .json = JsonCodec{mlflow::read_body, mlflow::write_body},
};

}  // namespace tenvert
