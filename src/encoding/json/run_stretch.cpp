#include "encoding/json/run_stretch.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "base/isa.h"
#include "base/parallel.h"

namespace tenvert {
namespace {

std::optional<Stretch> measure_stretch(Bytes run, size_t first, size_t size) {
  Stretch stretch;
  // The loop keeps these counters in registers.
  size_t commas = 0, depth = stretch.depth, least_depth = depth;
  uint64_t points = 0;
  std::array<char, kMaskedBytes> spare;
  for (size_t start = first; start < first + size; start += kMaskedBytes) {
    const RunMasks masks(block_at(run.data() + start, run.data() + first + size, spare));
    // The processor's own prefetching stops at each page.
    constexpr size_t kAhead = 4096;
    __builtin_prefetch(run.data() + std::min(start + kAhead, run.size()));
    if (masks.quotes != 0) return std::nullopt;
    for (uint64_t rest = masks.others; rest != 0; rest &= rest - 1) {
      const size_t at = start + static_cast<size_t>(std::countr_zero(rest));
      const size_t before = commas + count_bits(masks.commas & ~rest & (rest - 1));
      if (run[at] == '[') {
        if (++depth == stretch.levels.size()) return std::nullopt;
        stretch.levels[depth].commas_before = before;
      } else if (run[at] != ']') {
        if (!stretch.spelling.note_letter(run[at])) return std::nullopt;
      } else if (depth > least_depth) {
        ++stretch.levels[depth].arrays;
        if (!stretch.levels[depth--].close(before, {run.data(), at})) return std::nullopt;
      } else {
        if (depth == 0) return std::nullopt;
        stretch.ends[depth] = {before, at};
        least_depth = --depth;
      }
    }
    commas += count_bits(masks.commas);
    points |= masks.points;
  }
  stretch.commas = commas;
  stretch.depth = depth;
  stretch.least_depth = least_depth;
  stretch.spelling.has_fractions |= points != 0;
  return stretch;
}

}  // namespace

std::vector<Stretch> measure_stretches(Bytes run, size_t start, size_t stop, size_t piece_size) {
  std::vector<Stretch> stretches((stop - start) / piece_size);
  std::atomic<size_t> end = stretches.size();
  parallel_for(stretches.size(), [&](size_t i, Scratch&) {
    if (i > end) return;
    const auto measure = [&] { return measure_stretch(run, start + i * piece_size, piece_size); };
    if (const auto stretch = with_best_isa(measure)) {
      stretches[i] = *stretch;
    } else {
      for (size_t known = end; i < known && !end.compare_exchange_weak(known, i);) continue;
    }
  });
  stretches.resize(end);
  return stretches;
}

}  // namespace tenvert
