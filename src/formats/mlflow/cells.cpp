#include "formats/mlflow/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "formats/common/body.h"
#include "models/mlflow/json_column.h"
#include "models/mlflow/values.h"

namespace tenvert::mlflow {

CellReader::CellReader(JsonTree& tree, const Signature& signature, Parser parser,
                       const ReadContext& context)
    : tree_(tree),
      signature_(signature),
      index_(signature, Role::kRequest),
      parser_(parser),
      context_(context) {}

const TensorSpec* CellReader::spec_of(std::string_view name, size_t position) const {
  const std::vector<TensorSpec>& specs = signature_.inputs;
  if (!specs[0].name.empty()) return name.empty() ? nullptr : index_.find(name);
  if (!specs[0].column) return specs.data();
  return position < specs.size() ? &specs[position] : nullptr;
}

bool CellReader::allows_gaps(const TensorSpec* spec, const Place& place) const {
  using enum ColumnType::Kind;
  if (spec == nullptr || (spec->column && spec->column->kind == kAny)) return true;
  // pandas fills the gap with NaN, which is no integer, no base64 and no array.
  const bool holds_nan = spec->dtype && !is_integer(*spec->dtype) && spec->dtype != DType::kBytes;
  const std::string fault =
      "this row lacks " + (spec->name.empty() ? "a column" : quote(spec->name));
  if (!holds_nan) {
    context_.findings.error(Rule::kMissingInput, place, fault + ", which other rows have",
                            "MLflow cannot fill the gap, so give it in every row");
  } else if (!spec->optional) {
    context_.findings.warn(Rule::kMissingInput, place, fault + ", so the model gets NaN there");
  }
  return holds_nan;
}

Node CellReader::read(const TensorSpec* spec, const JsonValue& value, const Path& path) {
  is_sound_ = true;
  texts_.clear();
  arrays_.clear();
  if (spec != nullptr && spec->column) return read_column(*spec, value, path);
  if (spec == nullptr || !spec->dtype) return read_any(value, path);
  const JsonValue values = cast_all(value, *spec->dtype, path);
  if (!is_sound_) return {Invalid{}, value.offset()};
  return read_as(spec->dtype, values, path, context_.findings);
}

Node CellReader::read_column(const TensorSpec& spec, const JsonValue& cells, const Path& path) {
  using enum ColumnType::Kind;
  const ColumnType& type = spec.column.value();
  if (!type.is_scalar()) return read_nested(spec, cells, path);
  const DType dtype = spec.dtype.value();
  const auto items = tree_.expand(cells).items();
  if (type.kind == kLong && parser_ == Parser::kPandas) check_long_column(items, path);
  std::vector<JsonValue> values(items.begin(), items.end());
  for (size_t row = 0; row < values.size(); ++row) {
    JsonValue& cell = values[row];
    const bool is_plain = type.kind == kDatetime ? cell.is_string() && is_plain_date(cell.text())
                          : type.kind == kString ? cell.is_string()
                                                 : cell.kind() == JsonKind::kNumber &&
                                                       (is_float(dtype) || is_integer(dtype));
    const bool is_missing = cell.is_null() && dtype == DType::kString &&
                            (parser_ == Parser::kPandas || spec.optional || type.kind == kDatetime);
    if (is_plain || is_missing) continue;
    const Path at = item_path(path, row);
    if (type.kind == kBinary) {
      cell = cast_binary(cell, at);
    } else if (type.kind != kDatetime) {
      cell = cast(cell, dtype, at);
    } else if (cell.is_string()) {
      is_sound_ &= check_date(cell.text(), parser_, {at, cell.offset()}, context_.findings);
    } else if (cell.kind() == JsonKind::kNumber && is_integer_token(cell.text())) {
      context_.findings.warn(Rule::kReinterpreted, {at, cell.offset()},
                             "MLflow takes a number as nanoseconds since 1970",
                             "write the time as in 2024-01-31T12:00:00");
    } else {
      refused(cell, "a datetime", at);
    }
  }
  if (!is_sound_) return {Invalid{}, cells.offset()};
  const JsonValue column = array_of(values, cells.offset());
  if (dtype == DType::kString && !std::ranges::all_of(values, &JsonValue::is_string))
    return json_column(compact_text(column), {path, cells.offset()});
  return read_as(dtype, column, path, context_.findings);
}

// In a column of numbers, a single 2.0 makes pandas hold every number as a double.
void CellReader::check_long_column(std::span<const JsonValue> cells, const Path& path) const {
  const auto is_number = [](const JsonValue& cell) { return cell.kind() == JsonKind::kNumber; };
  if (!std::ranges::all_of(cells, is_number)) return;
  const auto real = std::ranges::find_if_not(cells, is_integer_token, &JsonValue::text);
  for (size_t row = 0; real != cells.end() && row < cells.size(); ++row) {
    std::array<char, sizeof(double)> rounded{};
    if (convert_token(cells[row].text(), false, DType::kFloat64, rounded.data()) !=
        Remark::kRoundedInteger)
      continue;
    context_.findings.error(
        Rule::kLossy, {item_path(path, row), cells[row].offset()},
        fmt::format("MLflow rounds {} to a double, because its column also holds {}",
                    cells[row].describe(), real->describe()),
        "write every number of the column as an integer");
  }
}

Node CellReader::read_nested(const TensorSpec& spec, const JsonValue& cells, const Path& path) {
  Findings faults;
  const ValueCheck values(tree_, signature_.enforcement == Signature::Enforcement::kTypeHints,
                          faults);
  size_t row = 0;
  for (const JsonValue& cell : tree_.expand(cells).items())
    values.check(cell, spec.column.value(), spec.optional, item_path(path, row++));
  context_.findings.merge(faults);
  return faults.has_errors() ? Node{Invalid{}, cells.offset()} : read_any(cells, path);
}

Node CellReader::read_as(std::optional<DType> dtype, const JsonValue& value, const Path& path,
                         Findings& findings) const {
  const ReadOptions& options = context_.options;
  Dialect dialect = kPythonDialect;
  if (dtype) dialect.verdicts = &options.verdicts;
  // Numbers that are still to be computed are not yet narrowed.
  if (dtype && options.expects_after_edits && is_float(*dtype)) dtype = DType::kFloat64;
  if (dtype && options.expects_after_edits && is_integer(*dtype)) dtype.reset();
  const auto stated = dtype_at(options.named_dtypes, path.text());
  return NodeReader(tree_, dialect,
                    {nullptr, stated  ? stated
                              : dtype ? dtype
                                      : options.dtype},
                    findings)
      .read(value, path);
}

// What makes no tensor stays JSON.
Node CellReader::read_any(const JsonValue& value, const Path& path) const {
  const JsonValue* first = &value;
  while (!first->long_array() && !first->items().empty()) first = first->items().data();
  Findings faults;
  if (!first->is_object()) {
    Node node = read_as(std::nullopt, value, path, faults);
    if (node.is<Tensor>() && faults.all().empty()) return node;
  }
  if (faults.has(Rule::kSyntax) || faults.has(Rule::kLimit)) context_.findings.merge(faults);
  return json_column(compact_text(value), {path, value.offset()});
}

}  // namespace tenvert::mlflow
