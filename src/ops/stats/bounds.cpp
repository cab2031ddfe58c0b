#include "ops/stats/bounds.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "base/text.h"
#include "base/usage_error.h"
#include "tensor/convert.h"
#include "tensor/native.h"
#include "tensor/scalar.h"

namespace tenvert {
namespace {

constexpr size_t kViolationsNamed = 3;
constexpr long double kUnbounded = std::numeric_limits<long double>::infinity();

template <class T>
Violations scan_for_violations(const Tensor& values, T low, T high) {
  const auto violates = [=](T value) { return !((value >= low) & (value <= high)); };
  const Chunks chunks = values.chunks();
  Violations all;
  parallel_ordered(chunks.count(), [&](size_t chunk, Scratch& scratch) -> OrderedStep {
    const auto piece = values.read_as<T>(chunks.first(chunk), chunks.length(chunk), scratch.input);
    Violations own = {static_cast<size_t>(std::ranges::count_if(piece, violates))};
    for (size_t i = 0; own.first_few.size() < std::min(own.count, kViolationsNamed); ++i) {
      if (violates(piece[i])) own.first_few.push_back(chunks.first(chunk) + i);
    }
    return [&all, own = std::move(own)] {
      all.count += own.count;
      all.first_few.insert(all.first_few.end(), own.first_few.begin(), own.first_few.end());
      all.first_few.resize(std::min(all.count, kViolationsNamed));
    };
  });
  return all;
}

// The bound as the nearest value of a float dtype, unless the bound is whole or out of range.
long double rounded_to(const Bounds::End& end, DType dtype) {
  const bool is_exact =
      end.value == std::floor(end.value) || kind_of(dtype) != Kind::kFloat || item_size(dtype) < 2;
  if (is_exact) return end.value;
  const Tensor bound({DType::kFloat64, {}},
                     SharedBytes::own(little_endian(to_real<double>(end.text).value_or(0))));
  if (find_changes(bound, dtype).out_of_range.count > 0) return end.value;
  return to_double(element_at(converted(bound, dtype), 0));
}

template <class T>
Violations scan_between(const Tensor& values, long double low, long double high) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_integral_v<T>) {
    low = std::max<long double>(std::ceil(low), Limits::min());
    high = std::min<long double>(std::floor(high), Limits::max());
    if (low > high) return scan_for_violations<T>(values, 1, 0);
    return scan_for_violations(values, static_cast<T>(low), static_cast<T>(high));
  } else {
    const auto inward = [](long double bound, T inside) {
      const auto nearest = static_cast<T>(bound);
      const bool is_outside = inside > 0 ? nearest < bound : nearest > bound;
      return is_outside ? std::nextafter(nearest, inside) : nearest;
    };
    return scan_for_violations(values, inward(low, Limits::infinity()),
                               inward(high, -Limits::infinity()));
  }
}

}  // namespace

Bounds Bounds::parse(std::string_view text) {
  const auto fail = [&](const std::string& what) {
    return UsageError("--range " + what,
                      Hint("write it as in {}, or {}", Option{Flag::kRange, "0..1"},
                           Option{Flag::kRange, "ids:..30521"}));
  };
  const auto parse_end = [&](std::string_view given, long double unbounded) -> End {
    const std::string number(trim(given));
    if (number.empty()) return {"", unbounded};
    const auto value = to_real<long double>(number);
    if (!value) throw fail("takes numbers, found " + quote(number));
    return {number, *value};
  };
  const size_t dots = text.find("..");
  // 0...5 could end at 5 or at .5.
  if (dots == std::string_view::npos || text.find("...") != std::string_view::npos)
    throw fail("takes LO..HI, found " + quote(text));
  Bounds bounds = {parse_end(text.substr(0, dots), -kUnbounded),
                   parse_end(text.substr(dots + 2), kUnbounded)};
  if (bounds.low.text.empty() && bounds.high.text.empty()) throw fail("needs at least one bound");
  if (bounds.low.value > bounds.high.value) throw fail(quote(text) + " holds no value");
  return bounds;
}

std::string Bounds::describe() const {
  if (low.text.empty()) return "at most " + high.text;
  return high.text.empty() ? "at least " + low.text : "from " + low.text + " to " + high.text;
}

std::pair<long double, long double> Bounds::ends_for(DType dtype) const {
  return {rounded_to(low, dtype), rounded_to(high, dtype)};
}

PathBounds PathBounds::parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  PathBounds range = {.bounds = Bounds::parse(text.substr(colon + 1))};
  if (colon != std::string::npos && colon > 0) range.path.emplace(text.substr(0, colon));
  return range;
}

Violations find_non_finite(const Tensor& tensor) {
  if (kind_of(tensor.dtype()) != Kind::kFloat && !is_complex(tensor.dtype())) return {};
  const Tensor values = as_native(components(tensor));
  return visit_native(values.dtype(), [&]<class T>(T) {
    return scan_for_violations(values, std::numeric_limits<T>::lowest(),
                               std::numeric_limits<T>::max());
  });
}

Violations find_outside(const Tensor& tensor, const Bounds& bounds) {
  const Tensor parts = components(tensor);
  const Tensor values = as_native(parts);
  const auto ends = bounds.ends_for(parts.dtype());
  return visit_native(values.dtype(),
                      [&]<class T>(T) { return scan_between<T>(values, ends.first, ends.second); });
}

}  // namespace tenvert
