#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include "base/natural_order.h"

namespace tenvert {

// Which rows a report lists, and in what order.
struct RowOrder {
  std::optional<std::string> sort;  // a column's name
  size_t limit = SIZE_MAX;

  bool is_default() const { return !sort && limit == SIZE_MAX; }
};

}  // namespace tenvert
