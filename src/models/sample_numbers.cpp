#include "models/sample_numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "base/usage_error.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

struct Interval {
  long double low;
  long double high;
};

// An open end stays near 0 and 1, or else near the other end.
Interval common_interval(DType dtype, std::span<const Bounds* const> bounds) {
  constexpr long double kOpen = std::numeric_limits<long double>::infinity();
  long double low = -kOpen;
  long double high = kOpen;
  for (const Bounds* const one : bounds) {
    const auto [own_low, own_high] = one->ends_for(dtype);
    low = std::max(low, own_low);
    high = std::min(high, own_high);
  }
  if (low == -kOpen) low = high > 0 ? 0 : std::min(2 * high, high - 1);
  if (high == kOpen) high = low < 1 ? 1 : 2 * low;
  if (is_float(dtype))
    return {std::max<long double>(low, -largest_float(dtype)),
            std::min<long double>(high, largest_float(dtype))};
  return {std::max<long double>(std::ceil(low), integer_range(dtype).min),
          std::min<long double>(std::floor(high), integer_range(dtype).max)};
}

// Even steps through the interval, as the dtype holds them. More steps than a small float has
// would crowd its values near zero.
std::vector<double> floats_within(DType dtype, Interval interval, size_t steps) {
  std::vector<double> values(steps);
  for (size_t i = 0; i < steps; ++i) {
    values[i] = static_cast<double>(std::lerp(interval.low, interval.high, i / (steps - 1.0L)));
  }
  const Tensor grid(
      TensorType::vector(DType::kFloat64, steps),
      SharedBytes::own({reinterpret_cast<const char*>(values.data()), steps * sizeof(double)}));
  converted(converted(grid, dtype), DType::kFloat64)
      .copy_to(0, steps, reinterpret_cast<char*>(values.data()));
  std::erase_if(values,
                [&](double value) { return !(value >= interval.low && value <= interval.high); });
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

}  // namespace

SampleNumbers::SampleNumbers(DType dtype, std::span<const Bounds* const> bounds, const Path& input)
    : dtype_(dtype) {
  const bool is_usual = bounds.empty() && is_float(dtype);
  const Interval interval = is_usual ? Interval{1 / 256.0L, 1} : common_interval(dtype, bounds);
  const bool is_sound = interval.low <= interval.high;
  if (is_sound && is_float(dtype)) {
    floats_ = std::make_shared<const std::vector<double>>(
        floats_within(dtype, interval, is_usual || is_small_float(dtype) ? 256 : 16384));
    choices_ = floats_->size();
  } else if (is_sound) {
    first_integer_ = interval.low < 0 ? static_cast<uint64_t>(static_cast<int64_t>(interval.low))
                                      : static_cast<uint64_t>(interval.low);
    choices_ =
        static_cast<uint64_t>(std::min<long double>(interval.high - interval.low + 1, UINT64_MAX));
  }
  if (choices_ > 0) return;
  std::string wanted;
  for (const Bounds* const one : bounds)
    wanted += (wanted.empty() ? "" : " and ") + one->describe();
  throw UsageError(fmt::format("input {} is {}, which has no value that is {}", quote(input),
                               name_of(dtype), wanted),
                   Hint("its values go from {}, and each {} without a name holds for every input",
                        describe_range(dtype), Flag::kRange));
}

Tensor SampleNumbers::draw(Shape shape, uint64_t seed, RequestDraws& request) const {
  const DType wide = floats_                            ? DType::kFloat64
                     : kind_of(dtype_) == Kind::kSigned ? DType::kInt64
                                                        : DType::kUint64;
  const TensorType type(wide, std::move(shape));
  const Tensor values(type, [*this, draws = request.next(seed, type.count(), choices_)](
                                size_t first, size_t count, char* out) {
    for (size_t i = first; i < first + count; ++i, out += sizeof(uint64_t))
      floats_ ? store(out, (*floats_)[draws.at(i)]) : store(out, first_integer_ + draws.at(i));
  });
  return converted(values, dtype_);
}

}  // namespace tenvert
