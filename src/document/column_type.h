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
  // Of a property.
  std::string name;
  bool optional = false;

  bool is_scalar() const { return kind < Kind::kArray; }
  // Empty unless it is a scalar. A datetime is text.
  std::optional<DType> dtype() const;
  // Null if there is none.
  const ColumnType* property(std::string_view key) const;
  // "double", "array<string>", "{id: long, note?: string}".
  std::string describe() const;
};

// MLflow's word for it.
std::string_view name_of(ColumnType::Kind kind);

}  // namespace tenvert
