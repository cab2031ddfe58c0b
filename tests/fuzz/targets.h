#pragma once

#include <span>

#include "base/bytes.h"

namespace tenvert::fuzz {

// Takes any bytes, and throws std::logic_error if they break a promise.
struct Target {
  std::string_view name;
  void (*run)(Bytes);
};

std::span<const Target> all_targets();

// Our reading of `text` agrees with nlohmann's: on whether it is JSON, and on every number.
void compare_with_nlohmann(Bytes text, size_t cut_spacing);

}  // namespace tenvert::fuzz
