// How pandas and NumPy make a value of a dtype from JSON of another kind.
#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/text.h"
#include "formats/common/body.h"
#include "formats/mlflow/cells.h"

namespace tenvert::mlflow {
namespace {

JsonValue literal(JsonKind kind, const JsonValue& in_place_of, std::string_view text) {
  return {kind, in_place_of.offset(), text.data(), text.size()};
}

bool is_truthy(const JsonValue& cell) {
  if (cell.kind() == JsonKind::kNumber) return to_real<double>(cell.text()) != 0.0;
  return !cell.is_null() &&
         (cell.is_run() || !cell.text().empty() || cell.first_item() || !cell.members().empty());
}

// The number that Python reads from text, as JSON.
std::optional<std::string> number_in_text(std::string_view text, DType dtype) {
  text = trim(text);
  if (is_integer(dtype)) {
    const auto integer = to_integer<int64_t>(text);
    return integer ? std::optional(std::to_string(*integer)) : std::nullopt;
  }
  if (lowercase(text) == "nan") return "NaN";
  const auto real = to_real<double>(text);
  if (!real) return std::nullopt;
  return std::isfinite(*real) ? fmt::to_string(*real) : *real < 0 ? "-Infinity" : "Infinity";
}

bool is_of_kind(const JsonValue& value, DType dtype) {
  if (value.is_run()) {
    const NumberRun& run = value.run();
    return !is_text(dtype) && !run.has_quotes && dtype != DType::kBool && run.literals == 0;
  }
  return value.kind() == (is_text(dtype)          ? JsonKind::kString
                          : dtype == DType::kBool ? JsonKind::kBool
                                                  : JsonKind::kNumber);
}

// Python passes over white space in base64, but needs its padding.
std::optional<std::string> decode_cell(const JsonValue& cell) {
  std::string text(cell.text());
  std::erase_if(text, is_space);
  if (!cell.is_string() || text.size() % 4 != 0 || is_url_safe(text)) return std::nullopt;
  return base64_decode(text);
}

}  // namespace

JsonValue CellReader::kept(JsonKind kind, size_t offset, std::string text) {
  const std::string& stored = texts_.emplace_back(std::move(text));
  return {kind, offset, stored.data(), stored.size()};
}

JsonValue CellReader::refused(const JsonValue& cell, std::string_view wanted, const Path& path,
                              Hint help) {
  is_sound_ = false;
  context_.findings.error(Rule::kValueType, {path, cell.offset()},
                          fmt::format("expected {}, found {}", wanted, cell.describe()),
                          std::move(help));
  return cell;
}

JsonValue CellReader::changed(Topic topic, const JsonValue& cell, DType dtype, const Path& path,
                              JsonValue result) {
  const std::string_view wanted = is_text(dtype)          ? "a string"
                                  : dtype == DType::kBool ? "true or false"
                                                          : "a number";
  is_sound_ &=
      context_.judge().report(topic, Rule::kValueType, {path, cell.offset()},
                              fmt::format("{} as {}", cell.describe(), name_of(dtype)),
                              topic == Topic::kQuotedNumber ? "leave out the quotes" : "",
                              fmt::format("expected {}, found {}", wanted, cell.describe()),
                              is_text(dtype) ? "the model may see it as it is, or as text"
                                             : "the model sees " + std::string(result.text()));
  return result;
}

JsonValue CellReader::cast_all(const JsonValue& value, DType dtype, const Path& path) {
  if (is_of_kind(value, dtype)) return value;
  if (!value.is_array()) return cast(value, dtype, path);
  const auto items = tree_.expand(value).items();
  std::vector<JsonValue>& values = arrays_.emplace_back(items.begin(), items.end());
  for (size_t i = 0; i < values.size(); ++i) {
    if (!is_of_kind(values[i], dtype)) values[i] = cast_all(values[i], dtype, item_path(path, i));
  }
  return array_of(values, value.offset());
}

JsonValue CellReader::cast(const JsonValue& cell, DType dtype, const Path& path) {
  if (!cell.is_run() && is_of_kind(cell, dtype)) return cell;
  if (is_text(dtype)) {
    return changed(Topic::kOtherAsText, cell, dtype, path,
                   kept(JsonKind::kString, cell.offset(), compact_text(cell)));
  }
  if (dtype != DType::kBool) return cast_number(cell, dtype, path);
  const bool is_bit = !cell.is_string() && (cell.text() == "0" || cell.text() == "1");
  return changed(is_bit ? Topic::kBitAsBool : Topic::kOtherAsBool, cell, dtype, path,
                 literal(JsonKind::kBool, cell, is_truthy(cell) ? "true" : "false"));
}

JsonValue CellReader::cast_number(const JsonValue& cell, DType dtype, const Path& path) {
  if (cell.is_null() && is_float(dtype)) return literal(JsonKind::kNumber, cell, "NaN");
  if (cell.kind() == JsonKind::kBool) {
    return changed(Topic::kOtherAsNumber, cell, dtype, path,
                   literal(JsonKind::kNumber, cell, cell.text() == "true" ? "1" : "0"));
  }
  if (auto number = cell.is_string() ? number_in_text(cell.text(), dtype) : std::nullopt) {
    return changed(Topic::kQuotedNumber, cell, dtype, path,
                   kept(JsonKind::kNumber, cell.offset(), *std::move(number)));
  }
  return refused(
      cell, is_integer(dtype) ? "an integer" : "a number", path,
      cell.is_null() ? "only a column of floats or doubles can have a missing value" : "");
}

JsonValue CellReader::cast_binary(const JsonValue& cell, const Path& path) {
  if (parser_ == Parser::kNumpy) {
    if (cell.is_string()) {
      context_.findings.warn(Rule::kServerChanges, {path, cell.offset()},
                             "MLflow decodes base64 only in a table, so the model gets this text",
                             "send the rows under 'dataframe_records'");
    }
    return cast(cell, DType::kBytes, path);
  }
  if (auto bytes = decode_cell(cell))
    return kept(JsonKind::kString, cell.offset(), *std::move(bytes));
  return refused(cell, "a string of base64", path,
                 "write a plain string, in base64 with + and / and its padding");
}

}  // namespace tenvert::mlflow
