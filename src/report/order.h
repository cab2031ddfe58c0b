#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tenvert {

// Runs of digits compare as numbers, so that layers.2 comes before layers.10.
struct NaturalOrder {
  bool operator()(std::string_view a, std::string_view b) const;
};

// Which rows a report lists, and in what order.
struct RowOrder {
  std::optional<std::string> sort;  // a column's name
  size_t limit = SIZE_MAX;

  bool is_default() const { return !sort && limit == SIZE_MAX; }
};

}  // namespace tenvert
