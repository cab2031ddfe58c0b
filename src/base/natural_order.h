#pragma once

#include <string_view>

namespace tenvert {

// Runs of digits compare as numbers, so that layers.2 comes before layers.10.
struct NaturalOrder {
  bool operator()(std::string_view a, std::string_view b) const;
};

}  // namespace tenvert
