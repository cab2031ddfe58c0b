#include "models/mlflow/json_column.h"

#include <memory>
#include <utility>

#include "encoding/json/node_writer.h"

namespace tenvert::mlflow {

Node json_column(std::string cells, const Place& place) {
  JsonText json(std::move(cells));
  json.is_column = true;
  json.why_no_tensor = std::make_shared<const Finding>(
      Finding{Rule::kValueType, Severity::kError, place,
              "this column holds nested or missing values, and is no tensor",
              Hint("only {} keeps such a column", Option{Flag::kTo, "mlflow"})});
  return {std::move(json), place.offset};
}

std::string cells_as_json(const Node& column) {
  if (const auto* const json = column.get<JsonText>()) return std::string(json->text);
  if (column.is<List>()) return nested_text(column);
  common_row_count(column);
  return json_text([&](JsonWriter& json) { write_rows(json, column); });
}

}  // namespace tenvert::mlflow
