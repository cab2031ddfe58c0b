#include "ops/stats/distribution.h"

#include <libdeflate.h>

#include <array>
#include <cmath>
#include <mutex>
#include <numeric>
#include <utility>

#include "base/isa.h"
#include "tensor/native.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

class Binning {
 public:
  Binning(const Histogram& bins, size_t size)
      : size_(static_cast<int>(size)),
        half_low_(bins.low / 2),
        factor_(std::min(size_ / (bins.high / 2 - half_low_), std::numeric_limits<double>::max())) {
  }

  // One past the last bin for a value that is not finite.
  int slot(double value) const {
    const double place = (value / 2 - half_low_) * factor_;
    const double last = place < size_ + 1.0 && place >= 0 ? size_ - 1 : size_;
    return static_cast<int>(place < last && place >= 0 ? place : last);
  }

 private:
  int size_;
  double half_low_;  // halves, since the whole width may not fit a double
  double factor_;
};

template <class T>
void count_into_bins(std::span<const T> values, const Histogram& bins, std::span<size_t> counts) {
  constexpr size_t kBlockSize = 1024;
  constexpr size_t kCopies = 4;  // so that equal neighbours do not wait for each other
  const Binning binning(bins, counts.size());
  std::vector<uint32_t> tallies((counts.size() + 1) * kCopies);
  std::array<int, kBlockSize> slots{};
  for (; !values.empty(); values = values.subspan(std::min(kBlockSize, values.size()))) {
    const size_t length = std::min(kBlockSize, values.size());
    for (size_t i = 0; i < length; ++i) slots[i] = binning.slot(static_cast<double>(values[i]));
    for (size_t i = 0; i < length; ++i)
      ++tallies[static_cast<size_t>(slots[i]) * kCopies + i % kCopies];
  }
  for (size_t i = 0; i < counts.size() * kCopies; ++i) counts[i / kCopies] += tallies[i];
}

// For each bin, the least value from `low` to `high` that falls into it or a later one. Bins past
// that of `high` have none.
template <class T>
std::vector<T> find_thresholds(const Binning& binning, T low, T high) {
  const auto slot = [&](T value) { return binning.slot(static_cast<double>(value)); };
  std::vector<T> thresholds(static_cast<size_t>(slot(low)) + 1, low);
  while (std::ssize(thresholds) <= slot(high)) {
    T above = high;
    for (T middle = std::midpoint(low, above); middle != low && middle != above;
         middle = std::midpoint(low, above)) {
      (slot(middle) < std::ssize(thresholds) ? low : above) = middle;
    }
    thresholds.push_back(above);
  }
  return thresholds;
}

// With few bins, comparing whole vectors with each threshold beats finding each value's bin.
template <class T>
void count_by_thresholds(std::span<const T> values, std::span<const T> thresholds, T high,
                         std::span<size_t> counts) {
  using Count = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  const Chunks blocks = {values.size(), 4096};
  for (size_t i = 0; i < blocks.count(); ++i) {
    const auto count_if = [block = values.subspan(blocks.first(i), blocks.length(i))](auto holds) {
      Count count = 0;
#pragma GCC unroll 4
      for (const T value : block) count += Count{holds(value)};
      return count;
    };
    Count later = count_if([high](T value) { return value > high; });
    for (size_t bin = thresholds.size(); bin-- > 0;) {
      const Count from_here = count_if([low = thresholds[bin]](T value) { return value >= low; });
      counts[bin] += from_here - std::exchange(later, from_here);
    }
  }
}

template <class T>
void count_exactly(std::span<const T> values, const Histogram::ExactEdges& edges,
                   std::span<size_t> counts) {
  if (counts.size() == 1) {
    counts[0] += values.size();
    return;
  }
  for (const T value : values) {
    ++counts[static_cast<uint64_t>(static_cast<Int128>(value) - edges.low) /
             static_cast<uint64_t>(edges.step)];
  }
}

template <class T>
void fill_bins(const Tensor& tensor, const Statistics& statistics, const Histogram& scale,
               Histogram& bins) {
  constexpr size_t kMostThresholds = 32;
  const auto order = storage_order(tensor);
  const Tensor values = measured_values(order ? order->elements : tensor);
  const Chunks chunks = values.chunks();
  const auto low = static_cast<T>(bins.exact ? 0 : to_double(statistics.min.value().value));
  const auto high = static_cast<T>(bins.exact ? 0 : to_double(statistics.max.value().value));
  std::vector<T> thresholds;
  if (!bins.exact && chunks.count() > 1 && bins.counts.size() <= kMostThresholds) {
    thresholds = find_thresholds(Binning(scale, bins.counts.size()), low, high);
  }
  std::mutex mutex;
  parallel_for(chunks.count(), [&](size_t task, Scratch& scratch) {
    // The statistics have left the end of the values in the cache.
    const size_t chunk = values.in_memory() ? chunks.count() - 1 - task : task;
    std::vector<size_t> counts(bins.counts.size());
    const auto piece = values.read_as<T>(chunks.first(chunk), chunks.length(chunk), scratch.input);
    with_best_isa([&] {
      if (bins.exact) return count_exactly(piece, *bins.exact, counts);
      if (thresholds.empty()) return count_into_bins(piece, scale, counts);
      count_by_thresholds<T>(piece, thresholds, high, counts);
    });
    const std::lock_guard lock(mutex);
    std::ranges::transform(bins.counts, counts, bins.counts.begin(), std::plus());
  });
}

Int128 as_integer(const Scalar& value) {
  const auto* const integer = std::get_if<int64_t>(&value);
  return integer != nullptr ? Int128{*integer} : Int128{std::get<uint64_t>(value)};
}

// A bin narrower than the gap between two doubles would have equal edges.
size_t most_distinct_bins(double low, double high, size_t most_bins) {
  const double largest = std::max(std::abs(low), std::abs(high));
  const double gaps = (high - low) / (largest - std::nextafter(largest, 0.0));
  return low == high ? 1
                     : static_cast<size_t>(std::clamp(gaps, 1.0, static_cast<double>(most_bins)));
}

template <class T>
std::vector<size_t> top_of(const Tensor& values, size_t count) {
  using Entry = std::pair<T, size_t>;
  const auto is_better = [](const Entry& a, const Entry& b) {
    return a.first > b.first || (a.first == b.first && a.second < b.second);
  };
  std::vector<Entry> best;  // a heap with the worst on top
  size_t position = 0;
  find_element<T>(values, [&](T value) {
    const Entry entry = {value, position++};
    if (std::isnan(static_cast<double>(value)) ||
        (best.size() == count && !is_better(entry, best[0])))
      return false;
    best.push_back(entry);
    std::ranges::push_heap(best, is_better);
    if (best.size() > count) {
      std::ranges::pop_heap(best, is_better);
      best.pop_back();
    }
    return false;
  });
  std::ranges::sort(best, is_better);
  std::vector<size_t> positions(best.size());
  std::ranges::transform(best, positions.begin(), &Entry::second);
  return positions;
}

}  // namespace

double Histogram::edge(size_t bin) const {
  const double edge = low + (high / 2 - low / 2) / static_cast<double>(counts.size()) *
                                static_cast<double>(bin) * 2;
  return std::isfinite(edge)
             ? edge
             : std::lerp(low, high, static_cast<double>(bin) / static_cast<double>(counts.size()));
}

Histogram histogram(const Tensor& tensor, const Statistics& statistics, size_t most_bins) {
  if (!statistics.min || !statistics.max) return {};
  const Tensor values = measured_values(tensor);
  Histogram bins = {to_double(statistics.min->value), to_double(statistics.max->value)};
  bins.counts.resize(most_distinct_bins(bins.low, bins.high, most_bins));
  Histogram scale = bins;
  if (is_integer(values.dtype()) && std::max(bins.high, -bins.low) < 0x1p52) {
    const double step = std::ceil((bins.high - bins.low + 1) / static_cast<double>(most_bins));
    bins.counts.resize(static_cast<size_t>(std::ceil((bins.high - bins.low + 1) / step)));
    bins.high = bins.low + step * static_cast<double>(bins.counts.size());
    // No value lies on an edge, where rounding could move it.
    scale = {bins.low - 0.5, bins.high - 0.5};
  } else if (is_integer(values.dtype())) {
    const Int128 low = as_integer(statistics.min->value);
    const Int128 span = as_integer(statistics.max->value) - low;
    bins.exact = {low, span / static_cast<Int128>(most_bins) + 1};
    bins.counts.resize(static_cast<size_t>(span / bins.exact->step) + 1);
  }
  if (statistics.counts) {
    const Binning binning(scale, bins.counts.size());
    for (const ValueCount& counted : *statistics.counts) {
      const auto slot = static_cast<size_t>(binning.slot(counted.value));
      if (slot < bins.counts.size()) bins.counts[slot] += counted.count;
    }
    return bins;
  }
  visit_native(values.dtype(),
               [&]<class T>(T /*zero*/) { fill_bins<T>(tensor, statistics, scale, bins); });
  return bins;
}

std::vector<size_t> top_positions(const Tensor& tensor, size_t count) {
  if (count == 0) return {};
  const Tensor values = measured_values(tensor);
  return visit_native(values.dtype(),
                      [&]<class T>(T /*zero*/) { return top_of<T>(values, count); });
}

uint32_t checksum(const Tensor& tensor) {
  uint32_t crc = 0;
  const auto add = [&](Bytes piece) {
    if (!piece.empty()) crc = libdeflate_crc32(crc, piece.data(), piece.size());
  };
  if (is_text(tensor.dtype())) {
    tensor.for_each_text([&](std::string_view text) {
      add(little_endian(static_cast<uint32_t>(text.size())));
      add(text);
    });
  } else {
    tensor.write_to(add);
  }
  return crc;
}

}  // namespace tenvert
