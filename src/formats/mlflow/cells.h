#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "encoding/json/block.h"
#include "formats/options.h"
#include "models/mlflow/dates.h"

namespace tenvert::mlflow {

// Python's json module reads the body.
inline constexpr Dialect kPythonDialect = {.bare_non_finite = true, .whole_floats = true};

// The cells as one array. The cells must outlive the result.
inline JsonValue array_of(std::span<const JsonValue> cells, size_t offset) {
  return {JsonKind::kArray, offset, cells.data(), cells.size()};
}

// Makes a model's inputs of JSON values, as MLflow's scoring server casts them. The server's rules
// judge a value that the server would change. Each method returns Invalid after an error.
class CellReader {
 public:
  CellReader(JsonTree& tree, const Signature& signature, Parser parser, const ReadContext& context);

  // The input that the column with this name and position stands for; null if there is none.
  const TensorSpec* spec_of(std::string_view name, size_t position) const;
  // The value's first axis is the rows, if the input is a column.
  Node read(const TensorSpec* spec, const JsonValue& value, const Path& path);
  // Returns whether rows may lack the column. The first row that lacks it is at `place`.
  bool allows_gaps(const TensorSpec* spec, const Place& place) const;

 private:
  Node read_column(const TensorSpec& spec, const JsonValue& cells, const Path& path);
  void check_long_column(std::span<const JsonValue> cells, const Path& path) const;
  Node read_nested(const TensorSpec& spec, const JsonValue& cells, const Path& path);
  Node read_as(std::optional<DType> dtype, const JsonValue& value, const Path& path,
               Findings& findings) const;
  Node read_any(const JsonValue& value, const Path& path) const;

  JsonValue cast_all(const JsonValue& value, DType dtype, const Path& path);
  JsonValue cast(const JsonValue& cell, DType dtype, const Path& path);
  JsonValue cast_number(const JsonValue& cell, DType dtype, const Path& path);
  JsonValue cast_binary(const JsonValue& cell, const Path& path);
  JsonValue changed(Topic topic, const JsonValue& cell, DType dtype, const Path& path,
                    JsonValue result);
  JsonValue refused(const JsonValue& cell, std::string_view wanted, const Path& path,
                    Hint help = {});
  JsonValue kept(JsonKind kind, size_t offset, std::string text);

  JsonTree& tree_;
  const Signature& signature_;
  const SpecIndex index_;
  const Parser parser_;
  const ReadContext& context_;
  bool is_sound_ = true;
  // Owns the text that cast values refer to.
  std::deque<std::string> texts_;
  std::deque<std::vector<JsonValue>> arrays_;
};

}  // namespace tenvert::mlflow
