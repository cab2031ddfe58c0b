#include "ops/stats/value_counts.h"

#include <mutex>

#include "tensor/convert.h"

namespace tenvert {
namespace {

constexpr size_t kLeastCounted = size_t{1} << 17;
// A part is long enough to pay for a table of its own.
constexpr size_t kCountedPart = size_t{1} << 20;

template <class Bits>
constexpr size_t kBitPatterns = size_t{1} << (8 * sizeof(Bits));

template <class Bits>
struct PartCounts {
  std::vector<uint32_t> counts = std::vector<uint32_t>(kBitPatterns<Bits>);
  std::vector<std::pair<Bits, size_t>> firsts;

  void add(std::span<const Bits> piece, size_t first) {
    uint32_t* const table = counts.data();
    const size_t size = piece.size();
#pragma GCC unroll 8
    for (size_t i = 0; i < size; ++i) {
      if (table[piece[i]]++ == 0) [[unlikely]]
        firsts.push_back({piece[i], first + i});
    }
  }
};

template <class Bits>
std::vector<ValueCount> count_patterns(const Tensor& tensor) {
  std::vector<Occurrences> found;
  std::vector<uint32_t> slots(kBitPatterns<Bits>);  // in `found`, from 1
  std::mutex mutex;
  const Chunks parts = {tensor.count(), kCountedPart};
  parallel_for(parts.count(), [&](size_t index, Scratch& scratch) {
    PartCounts<Bits> part;
    const Chunks pieces = {parts.length(index), tensor.chunks().size};
    for (size_t piece = 0; piece < pieces.count(); ++piece) {
      const size_t first = parts.first(index) + pieces.first(piece);
      part.add(tensor.read_as<Bits>(first, pieces.length(piece), scratch.input), first);
    }
    const std::lock_guard lock(mutex);
    for (const auto& [bits, first] : part.firsts) {
      if (slots[bits] == 0) {
        found.push_back({0, first});
        slots[bits] = static_cast<uint32_t>(found.size());
      }
      Occurrences& whole = found[slots[bits] - 1];
      whole = {whole.count + part.counts[bits], std::min(whole.first, first)};
    }
  });

  // Patterns go in the order of their bits, which the threads' timing does not change.
  std::vector<Bits> patterns;
  for (size_t bits = 0; bits < slots.size(); ++bits) {
    if (slots[bits] != 0) patterns.push_back(static_cast<Bits>(bits));
  }
  const Tensor distinct(TensorType::vector(tensor.dtype(), patterns.size()),
                        SharedBytes{{reinterpret_cast<const char*>(patterns.data()),
                                     patterns.size() * sizeof(Bits)}});
  const Tensor as_doubles = converted(as_native(distinct), DType::kFloat64);
  Buffer scratch;
  const auto values = as_doubles.read_as<double>(0, patterns.size(), scratch);
  std::vector<ValueCount> counts(patterns.size());
  for (size_t i = 0; i < patterns.size(); ++i) {
    const auto [count, first] = found[slots[patterns[i]] - 1];
    counts[i] = {values[i], count, first};
  }
  return counts;
}

}  // namespace

bool is_worth_counting(const Tensor& tensor) {
  return item_size(tensor.dtype()) <= 2 && tensor.count() >= kLeastCounted;
}

std::vector<ValueCount> count_values(const Tensor& tensor) {
  return item_size(tensor.dtype()) == 1 ? count_patterns<uint8_t>(tensor)
                                        : count_patterns<uint16_t>(tensor);
}

}  // namespace tenvert
