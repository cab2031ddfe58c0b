#pragma once

#include <span>

#include "document/column_type.h"
#include "encoding/json/tree.h"
#include "findings/finding.h"

namespace tenvert::mlflow {

// Checks the values that MLflow does not cast: what lies in an array, an object or a map, and the
// parameters. The types that Python gives to their JSON are compared with the signature's types.
class ValueCheck {
 public:
  // With `casts`, any integer fits a type of numbers, and any number a float.
  ValueCheck(JsonTree& tree, bool casts, Findings& findings)
      : tree_(tree), casts_(casts), findings_(findings) {}

  void check(const JsonValue& value, const ColumnType& type, bool optional, const Path& path) const;
  // Scalars that become one Series, and so have one dtype. `path` is that of their list.
  void check_series(std::span<const JsonValue> values, const ColumnType& type,
                    const Path& path) const;
  void check_parameter(const JsonValue& value, const ColumnType& type, const Path& path) const;

 private:
  void check_array(const JsonValue& array, const ColumnType& item, bool optional,
                   const Path& path) const;
  void check_object(const JsonValue& object, const ColumnType& type, const Path& path) const;
  void check_scalar(const JsonValue& value, const ColumnType& type, bool casts,
                    const Path& path) const;
  void mismatch(const JsonValue& value, const ColumnType& type, const Path& path,
                Hint help = {}) const;

  JsonTree& tree_;
  bool casts_;
  Findings& findings_;
};

}  // namespace tenvert::mlflow
