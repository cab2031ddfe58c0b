#include "formats/options.h"

#include <algorithm>

namespace tenvert {

std::optional<DType> dtype_at(std::span<const NamedDType> named, const std::string& path) {
  const auto last = std::find_if(named.rbegin(), named.rend(), [&](const NamedDType& one) {
    return one.pattern.best_reading(path) != PathPattern::Reading::kNone;
  });
  return last != named.rend() ? std::optional(last->dtype) : std::nullopt;
}

}  // namespace tenvert
