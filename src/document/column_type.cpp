#include "document/column_type.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace tenvert {

std::string_view name_of(ColumnType::Kind kind) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"boolean", "integer", "long", "float", "double", "string",
                                       "binary", "datetime", "array", "object", "map", "any"});
  return kNames.at(static_cast<size_t>(kind));
}

std::optional<DType> ColumnType::dtype() const {
  using enum DType;
  constexpr std::array kOfScalars = {kBool,    kInt32,  kInt64, kFloat32,
                                     kFloat64, kString, kBytes, kString};
  if (!is_scalar()) return std::nullopt;
  return kOfScalars.at(static_cast<size_t>(kind));
}

const ColumnType* ColumnType::property(std::string_view key) const {
  const auto found = std::ranges::lower_bound(parts, key, {}, &ColumnType::name);
  return found != parts.end() && found->name == key ? &*found : nullptr;
}

std::string ColumnType::describe() const {
  if (kind != Kind::kObject) {
    return std::string(name_of(kind)) + (parts.empty() ? "" : "<" + parts[0].describe() + ">");
  }
  std::vector<std::string> properties;
  for (const ColumnType& part : parts)
    properties.push_back(part.name + (part.optional ? "?: " : ": ") + part.describe());
  return fmt::format("{{{}}}", fmt::join(properties, ", "));
}

}  // namespace tenvert
