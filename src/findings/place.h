#pragma once

#include <optional>

#include "findings/path.h"

namespace tenvert {

struct Place {
  Path path;
  std::optional<size_t> offset;  // in bytes, for text files; reports make it a line and a column
};

}  // namespace tenvert
