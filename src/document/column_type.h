#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/dtype.h"

namespace tenvert {

// What one cell of a column, or one parameter, holds in an MLflow signature.
struct ColumnType {
  enum class Kind {
    kBoolean,
    kInteger,
    kLong,
    kFloat,
    kDouble,
    kString,
    kBinary,
    kDatetime,
    kArray,
    kObject,
    kMap,
    kAny
  };

  Kind kind = Kind::kAny;
  // The items of an array, the values of a map, or the properties of an object in order of name.
  std::vector<ColumnType> parts;
  // Set only for a property of an object.
  std::string name;
  bool optional = false;

  bool is_scalar() const { return kind < Kind::kArray; }
  // Empty unless the type is a scalar. A datetime counts as text.
  std::optional<DType> dtype() const;
  // Null if the object has no such property.
  const ColumnType* property(std::string_view key) const;
  // "double", "array<string>", "{id: long, note?: string}".
  std::string describe() const;
};

// MLflow's name for the kind.
std::string_view name_of(ColumnType::Kind kind);

}  // namespace tenvert
