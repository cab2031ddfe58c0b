#include "ops/stats/statistics.h"

#include <array>
#include <cmath>
#include <limits>

#include "base/extended.h"
#include "base/isa.h"
#include "ops/stats/moments.h"
#include "tensor/convert.h"
#include "tensor/native.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

constexpr size_t kBlockSize = 2048;

template <class T>
constexpr bool kIsWideInteger = std::is_integral_v<T> && sizeof(T) == 8;

// An extreme, and where the first and the last block that hold it start.
template <class T>
struct Sighting {
  T value;
  size_t first = 0;
  size_t last = 0;

  void append(const Sighting& later, bool is_beyond) {
    if (is_beyond) *this = later;
    if (later.value == value) last = later.last;
  }
};

template <class T>
struct Tally {
  Moments moments;
  Sighting<T> min = {std::numeric_limits<T>::max()};
  Sighting<T> max = {std::numeric_limits<T>::lowest()};
  Int128 sum = 0;  // of 64-bit integers
  Occurrences nan;
  size_t positive_infinity = 0;
  size_t negative_infinity = 0;
  size_t zeros = 0;

  void append(const Tally& later) {
    if (later.moments.count > 0) {
      min.append(later.min, moments.count == 0 || later.min.value < min.value);
      max.append(later.max, moments.count == 0 || later.max.value > max.value);
    }
    moments.append(later.moments);
    sum += later.sum;
    nan.append(later.nan);
    positive_infinity += later.positive_infinity;
    negative_infinity += later.negative_infinity;
    zeros += later.zeros;
  }
};

// Moments are taken of (value - origin) * scale. The origin keeps the low bits of values that lie
// close together far from zero, and the scale keeps the squares of extreme doubles in range.
template <class T>
struct Frame {
  T origin = 0;
  double scale = 1;

  double place(T value) const {
    if constexpr (kIsWideInteger<T>) {
      const auto distance = static_cast<uint64_t>(std::max(value, origin)) -
                            static_cast<uint64_t>(std::min(value, origin));
      return value < origin ? -static_cast<double>(distance) : static_cast<double>(distance);
    } else {
      return (static_cast<double>(value) - static_cast<double>(origin)) * scale;
    }
  }
};

template <class T>
Tally<T> tally_block(std::span<const T> values, size_t first, Frame<T> frame) {
  if constexpr (std::is_floating_point_v<T>) {
    if (values.size() == kBlockSize && frame.origin == 0 && frame.scale == 1) {
      const auto [moments, least, most, zeros] = finite_block_moments(values);
      if (std::isfinite(moments.mean)) {
        return {.moments = moments,
                .min = {static_cast<T>(least), first, first},
                .max = {static_cast<T>(most), first, first},
                .zeros = zeros};
      }
    }
  }
  std::array<double, kBlockSize> placed;
  for (size_t i = 0; i < values.size(); ++i) placed[i] = frame.place(values[i]);
  const BlockMoments block = block_moments({placed.data(), values.size()});
  uint32_t zeros = 0;
  for (const T value : values) zeros += uint32_t{value == 0};
  Tally<T> tally = {.moments = block.moments, .zeros = zeros};
  if constexpr (kIsWideInteger<T>) {
    tally.min = {std::ranges::min(values), first, first};
    tally.max = {std::ranges::max(values), first, first};
    for (const T value : values) tally.sum += value;
  } else if (block.moments.count > 0) {
    tally.min = {static_cast<T>(block.min), first, first};
    tally.max = {static_cast<T>(block.max), first, first};
  }
  for (size_t i = 0; block.moments.count != values.size() && i < values.size(); ++i) {
    if (std::isnan(placed[i])) tally.nan.note(first + i);
    if (std::isinf(placed[i]))
      ++(placed[i] > 0 ? tally.positive_infinity : tally.negative_infinity);
  }
  return tally;
}

template <class T>
Tally<T> tally_tensor(const Tensor& values, Frame<T> frame) {
  const Chunks chunks = values.chunks();
  std::vector<Tally<T>> parts(chunks.count());
  parallel_for(parts.size(), [&](size_t chunk, Scratch& scratch) {
    const auto piece = values.read_as<T>(chunks.first(chunk), chunks.length(chunk), scratch.input);
    parts[chunk] = with_best_isa([&] {
      const Chunks blocks = {piece.size(), kBlockSize};
      Tally<T> part;
      for (size_t block = 0; block < blocks.count(); ++block) {
        part.append(tally_block(piece.subspan(blocks.first(block), blocks.length(block)),
                                chunks.first(chunk) + blocks.first(block), frame));
      }
      return part;
    });
  });
  Tally<T> whole;
  for (const Tally<T>& part : parts) whole.append(part);
  return whole;
}

template <class T>
Extreme locate(const Tensor& values, const Sighting<T>& extreme) {
  const auto [value, first, last] = extreme;
  Buffer scratch;
  const auto block =
      values.read_as<T>(first, std::min(kBlockSize, values.count() - first), scratch);
  const size_t position =
      first + static_cast<size_t>(std::ranges::find(block, value) - block.begin());
  return {element_at(values, position), position, std::min(last + kBlockSize, values.count())};
}

template <class T>
Statistics statistics_of(const Tensor& values) {
  Frame<T> frame;
  Buffer scratch;
  if constexpr (kIsWideInteger<T>) frame.origin = values.read_as<T>(0, 1, scratch)[0];
  const Tally<T> tally = tally_tensor(values, frame);
  Statistics result = {.nan = tally.nan.count,
                       .positive_infinity = tally.positive_infinity,
                       .negative_infinity = tally.negative_infinity,
                       .finite = tally.moments.count,
                       .zeros = tally.zeros};
  if (result.nan > 0) result.first_nan = tally.nan.first;
  if (tally.moments.count == 0) return result;
  result.min = locate(values, tally.min);
  result.max = locate(values, tally.max);

  Moments moments = tally.moments;
  const double largest =
      std::max(std::abs(to_double(result.min->value)), std::abs(to_double(result.max->value)));
  const bool constant = tally.min.value == tally.max.value;
  const double least = to_double(result.min->value);
  const double most = to_double(result.max->value);
  const bool is_narrow = std::is_same_v<T, double> && most - least < largest * 0x1p-16;
  const bool is_extreme = largest > 0x1p400 || largest < 0x1p-400;
  if (!constant && (is_narrow || is_extreme)) {
    if (is_narrow) frame.origin = tally.min.value;
    if (is_extreme) frame.scale = largest > 1 ? 0x1p-600 : 0x1p600;
    moments = tally_tensor(values, frame).moments;
  }
  const double mean = kIsWideInteger<T>
                          ? static_cast<double>(Extended(tally.sum) / moments.count)
                          : static_cast<double>(frame.origin) + moments.mean / frame.scale;
  result.mean = constant ? least : std::clamp(mean, least, most);
  result.std =
      constant ? 0 : std::sqrt(moments.squares / static_cast<double>(moments.count)) / frame.scale;
  return result;
}

Statistics statistics_by_counting(const Tensor& tensor) {
  Statistics result = {.counts = std::make_shared<std::vector<ValueCount>>(count_values(tensor))};
  // Each with its position, so that the first of 0 and -0 wins.
  std::pair<double, size_t> least = {std::numeric_limits<double>::infinity(), 0};
  std::pair<double, size_t> negated_most = least;
  Extended sum = 0;
  size_t finite = 0;
  for (const auto& [value, count, first] : *result.counts) {
    if (std::isnan(value)) {
      result.nan += count;
      result.first_nan = std::min(first, result.first_nan.value_or(first));
    } else if (std::isinf(value)) {
      (value > 0 ? result.positive_infinity : result.negative_infinity) += count;
    } else {
      least = std::min(least, {value, first});
      negated_most = std::min(negated_most, {-value, first});
      sum += Extended(count) * value;
      finite += count;
      if (value == 0) result.zeros += count;
    }
  }
  if (finite == 0) return result;
  result.finite = finite;
  const Tensor values = measured_values(tensor);
  result.min = {element_at(values, least.second), least.second, values.count()};
  result.max = {element_at(values, negated_most.second), negated_most.second, values.count()};
  result.mean = least.first;
  if (least.second == negated_most.second) return result;
  const Extended mean = sum / finite;
  Extended squares = 0;
  for (const auto& [value, count, first] : *result.counts) {
    if (std::isfinite(value)) squares += (value - mean) * (value - mean) * count;
  }
  result.mean = static_cast<double>(mean);
  result.std = static_cast<double>(sqrt(squares / finite));
  return result;
}

template <class From, class To, class Measure>
Tensor measured(const Tensor& tensor, DType dtype, Measure measure) {
  return {TensorType(dtype, tensor.shape()),
          [tensor, measure](size_t first, size_t count, char* out) {
            Buffer scratch;
            for (const From& element : tensor.read_as<From>(first, count, scratch)) {
              store<To>(std::exchange(out, out + sizeof(To)), measure(element));
            }
          }};
}

// The first position in `values` of a value that `matches`, given all of them in storage order, and
// the stretch of those that holds every match.
template <class T, class Predicate>
size_t first_match(const Tensor& values, const Tensor& stored, const StorageOrder& order,
                   size_t begin, size_t end, Predicate matches) {
  Buffer scratch;
  // A common value is met at once in the tensor's own order, and a rare one has few positions.
  const auto start = values.read_as<T>(0, std::min(values.count(), 8 * kBlockSize), scratch);
  const auto early = std::ranges::find_if(start, matches);
  if (early != start.end()) return static_cast<size_t>(early - start.begin());
  const Chunks chunks = {end - begin, stored.chunks().size};
  std::vector<size_t> firsts(chunks.count(), SIZE_MAX);
  parallel_for(chunks.count(), [&](size_t chunk, Scratch& own) {
    const size_t first = begin + chunks.first(chunk);
    const auto piece = stored.read_as<T>(first, chunks.length(chunk), own.input);
    for (size_t i = 0; i < piece.size(); ++i) {
      if (!matches(piece[i])) continue;
      firsts[chunk] = std::min(firsts[chunk], order.position_of(first + i));
      i += order.left_in_row(first + i);
    }
  });
  return std::ranges::min(firsts);
}

Statistics statistics_in_storage_order(const Tensor& tensor, const StorageOrder& order) {
  Statistics result = statistics(order.elements);
  const Tensor values = measured_values(tensor);
  const Tensor stored = measured_values(order.elements);
  visit_native(values.dtype(), [&]<class T>(T /*zero*/) {
    for (std::optional<Extreme>* const extreme : {&result.min, &result.max}) {
      if (!*extreme) continue;
      Buffer scratch;
      const T wanted = stored.read_as<T>((*extreme)->position, 1, scratch)[0];
      const size_t position =
          first_match<T>(values, stored, order, (*extreme)->position, (*extreme)->end,
                         [=](T value) { return value == wanted; });
      *extreme = {element_at(values, position), position, values.count()};
    }
    if (!result.first_nan) return;
    result.first_nan = first_match<T>(values, stored, order, *result.first_nan, values.count(),
                                      [](T value) { return std::isnan(value); });
  });
  return result;
}

}  // namespace

double Statistics::l2() const {
  return static_cast<double>(sqrt((Extended(mean) * mean + Extended(std) * std) * finite));
}

Scalar Statistics::absmax() const {
  const Scalar& least = min.value().value;
  const Scalar& most = max.value().value;
  if (const auto* const low = std::get_if<int64_t>(&least))
    return static_cast<uint64_t>(std::max(-Int128{*low}, Int128{std::get<int64_t>(most)}));
  if (const auto* const low = std::get_if<float>(&least))
    return std::max(std::abs(*low), std::abs(std::get<float>(most)));
  if (const auto* const low = std::get_if<double>(&least))
    return std::max(std::abs(*low), std::abs(std::get<double>(most)));
  return most;
}

Tensor measured_values(const Tensor& tensor) {
  if (is_text(tensor.dtype())) {
    return measured<std::string_view, uint64_t>(tensor, DType::kUint64,
                                                [](std::string_view text) { return text.size(); });
  }
  if (!is_complex(tensor.dtype())) return as_native(tensor);
  return measured<std::complex<double>, double>(
      converted(tensor, DType::kComplex128), DType::kFloat64, [](std::complex<double> z) {
        return std::isnan(z.real()) || std::isnan(z.imag())
                   ? std::numeric_limits<double>::quiet_NaN()
                   : magnitude(z);
      });
}

Statistics statistics(const Tensor& tensor) {
  if (tensor.count() == 0) return {};
  if (const auto order = storage_order(tensor)) return statistics_in_storage_order(tensor, *order);
  if (is_worth_counting(tensor)) return statistics_by_counting(tensor);
  const Tensor values = measured_values(tensor);
  return visit_native(values.dtype(),
                      [&]<class T>(T /*zero*/) { return statistics_of<T>(values); });
}

}  // namespace tenvert
