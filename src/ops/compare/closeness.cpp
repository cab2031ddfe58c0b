#include "ops/compare/closeness.h"

#include <array>
#include <atomic>
#include <bit>

#include "base/isa.h"
#include "ops/compare/error_tally.h"
#include "tensor/convert.h"
#include "tensor/native.h"

namespace tenvert {
namespace {

constexpr size_t kComparedBlock = 1024;
constexpr size_t kComparedChunk = 64 * kComparedBlock;

using DoubleBlock = std::array<double, kComparedBlock>;

// Pads with zeros to whole lanes. `dtype` is bfloat16, or else native.
std::span<const double> widen_block(DType dtype, const char* elements, size_t count,
                                    DoubleBlock& out) {
  const auto widen = [&]<class T>(T /*zero*/, auto value_of) {
    const auto fill = [&](size_t size) {
      for (size_t i = 0; i < size; ++i) out[i] = value_of(load<T>(elements + i * sizeof(T)));
    };
    // A constant count lets the loop be vectorized at any level of optimization.
    count == kComparedBlock ? fill(kComparedBlock) : fill(count);
  };
  if (dtype == DType::kBfloat16) {
    widen(uint16_t{}, [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
  } else {
    visit_native(dtype, [&](auto zero) {
      widen(zero, [](auto value) { return static_cast<double>(value); });
    });
  }
  for (; count % kErrorLanes != 0; ++count) out[count] = 0;
  return {out.data(), count};
}

// False if a value is not finite, or if squares have left the range of a double.
bool is_reliable(const BlockErrors& block, bool has_doubles) {
  constexpr double kTiny = 0x1p-900;
  return std::isfinite(block.aa + block.bb + block.squares) &&
         !(has_doubles &&
           (std::min(block.aa, block.bb) < kTiny || (block.max_abs > 0 && block.squares < kTiny)));
}

std::vector<Extended> read_exact(const Tensor& tensor, size_t first, size_t count,
                                 Buffer& scratch) {
  const Tensor native = as_native(tensor);
  return visit_native(native.dtype(), [&]<class T>(T /*zero*/) {
    const auto values = native.read_as<T>(first, count, scratch);
    return std::vector<Extended>(values.begin(), values.end());
  });
}

struct ComparedPair {
  const Tensor& a;
  const Tensor& b;
  const Tolerance& tolerance;

  bool either(bool (*test)(DType)) const { return test(a.dtype()) || test(b.dtype()); }
  bool has_wide_integers() const {
    return either([](DType dtype) { return is_integer(dtype) && item_size(dtype) == 8; });
  }

  ErrorTally tally_each(size_t first, size_t count, Scratch& scratch) const {
    ErrorTally tally;
    const auto add_all = [&](const auto& left, const auto& right) {
      for (size_t i = 0; i < count; ++i) tally.add_pair(left[i], right[i], first + i, tolerance);
    };
    const auto add_as = [&]<class Number>(DType dtype, Number /*zero*/) {
      add_all(converted(a, dtype).read_as<Number>(first, count, scratch.input),
              converted(b, dtype).read_as<Number>(first, count, scratch.output));
    };
    if (either(is_text)) {
      const auto left = a.read_as<std::string_view>(first, count, scratch.input);
      const auto right = b.read_as<std::string_view>(first, count, scratch.output);
      for (size_t i = 0; i < count; ++i) {
        if (left[i] != right[i]) tally.note(first + i, ErrorTally::kUnbounded);
      }
    } else if (either(is_complex)) {
      add_as(DType::kComplex128, std::complex<double>());
    } else if (has_wide_integers()) {
      add_all(read_exact(a, first, count, scratch.input),
              read_exact(b, first, count, scratch.output));
    } else {
      add_as(DType::kFloat64, double());
    }
    return tally;
  }

  // Fast, but a position in the result gives only the block of a mismatch: see find_positions.
  ErrorTally tally_blocks(size_t first, size_t count, Scratch& scratch) const {
    if (either(is_text) || either(is_complex)) return tally_each(first, count, scratch);
    if (!has_wide_integers()) return tally_as_doubles(first, count, scratch);
    if (tolerance.rtol == 0 && !either(is_float)) {
      // Integers under 2^52, and their differences, are exact as doubles.
      ErrorTally tally = tally_as_doubles(first, count, scratch);
      if (std::max(tally.aa, tally.bb) < 0x1p104L) return tally;
    }
    return tally_each(first, count, scratch);
  }

  ErrorTally tally_as_doubles(size_t first, size_t count, Scratch& scratch) const {
    const auto readable = [](const Tensor& tensor) {
      return tensor.dtype() == DType::kBfloat16 ? tensor : as_native(tensor);
    };
    const std::array sides = {readable(a), readable(b)};
    const std::array bytes = {sides[0].read(first, count, scratch.input),
                              sides[1].read(first, count, scratch.output)};
    const bool has_doubles = either([](DType dtype) { return dtype == DType::kFloat64; });
    return with_best_isa([&] {
      ErrorTally tally;
      const Chunks blocks = {count, kComparedBlock};
      for (size_t block = 0; block < blocks.count(); ++block) {
        const size_t at = blocks.first(block), length = blocks.length(block);
        alignas(32) std::array<DoubleBlock, 2> storage;
        const auto widened = [&](size_t side) {
          const DType dtype = sides[side].dtype();
          return widen_block(dtype, &bytes[side][at * item_size(dtype)], length, storage[side]);
        };
        const auto left = widened(0), right = widened(1);
        const BlockErrors errors = block_errors(left, right, tolerance.atol, tolerance.rtol);
        if (is_reliable(errors, has_doubles)) {
          tally.add_block(errors, first + at, length);
          continue;
        }
        for (size_t i = 0; i < length; ++i)
          tally.add_pair(left[i], right[i], first + at + i, tolerance);
      }
      return tally;
    });
  }

  Mismatches in_block_of(size_t position) const {
    const size_t first = position - position % kComparedBlock;
    Scratch scratch;
    return tally_each(first, std::min(kComparedBlock, a.count() - first), scratch).found;
  }

  // Turns the blocks that tally_blocks noted into positions.
  void find_positions(Mismatches& found) const {
    if (found.count == 0) return;
    found.worst = in_block_of(found.worst).worst;
    std::vector<size_t> exact;
    for (const size_t noted : found.first) {
      if (exact.size() >= ErrorTally::kListed) break;
      if (!exact.empty() && exact.back() / kComparedBlock == noted / kComparedBlock) continue;
      std::ranges::copy(in_block_of(noted).first, std::back_inserter(exact));
    }
    exact.resize(std::min(exact.size(), ErrorTally::kListed));
    found.first = std::move(exact);
  }

  bool has_same_bits(size_t first, size_t count, Scratch& scratch) const {
    return a.dtype() == b.dtype() && !is_text(a.dtype()) &&
           a.read(first, count, scratch.input) == b.read(first, count, scratch.output);
  }

  Closeness result(const ErrorTally& tally) const {
    return {tally.found, either(is_text) ? std::nullopt : std::optional(tally.metrics())};
  }
};

// Where the first chunk starts for which `test(first, count, scratch)` holds.
template <class Test>
std::optional<size_t> find_chunk(size_t total, Test test) {
  const Chunks chunks = {total, kComparedChunk};
  std::atomic<size_t> earliest = total;
  parallel_for(chunks.count(), [&](size_t chunk, Scratch& scratch) {
    const size_t first = chunks.first(chunk);
    if (first > earliest || !test(first, chunks.length(chunk), scratch)) return;
    for (size_t seen = earliest; first < seen && !earliest.compare_exchange_weak(seen, first);) {
    }
  });
  return earliest < total ? std::optional(earliest.load()) : std::nullopt;
}

}  // namespace

bool Closeness::satisfies(const Tolerance& tolerance) const {
  if (!metrics || !tolerance.uses_metrics()) return mismatches.count == 0;
  return metrics->nonfinite_mismatched == 0 && (!tolerance.is_stated || mismatches.count == 0) &&
         (!tolerance.min_cosine || metrics->cosine >= *tolerance.min_cosine) &&
         (!tolerance.max_rel_l2 || metrics->rel_l2 <= *tolerance.max_rel_l2);
}

Closeness closeness(const Tensor& a, const Tensor& b, const Tolerance& tolerance) {
  const ComparedPair pair = {a, b, tolerance};
  const auto differs = [&](size_t first, size_t count, Scratch& scratch) {
    return !pair.has_same_bits(first, count, scratch);
  };
  if (!find_chunk(a.count(), differs)) return pair.result({});
  const Chunks chunks = {a.count(), kComparedChunk};
  std::vector<ErrorTally> parts(chunks.count());
  parallel_for(parts.size(), [&](size_t chunk, Scratch& scratch) {
    parts[chunk] = pair.tally_blocks(chunks.first(chunk), chunks.length(chunk), scratch);
  });
  ErrorTally whole;
  for (const ErrorTally& part : parts) whole.append(part);
  pair.find_positions(whole.found);
  return pair.result(whole);
}

Closeness closeness_within(const Tensor& a, const Tensor& b, size_t first, size_t count,
                           const Tolerance& tolerance) {
  const ComparedPair pair = {a, b, tolerance};
  Scratch scratch;
  return pair.result(pair.tally_each(first, count, scratch));
}

std::optional<size_t> find_mismatch(const Tensor& a, const Tensor& b, const Tolerance& tolerance) {
  const ComparedPair pair = {a, b, tolerance};
  const auto start = find_chunk(a.count(), [&](size_t first, size_t count, Scratch& scratch) {
    return pair.tally_blocks(first, count, scratch).found.count > 0;
  });
  if (!start) return std::nullopt;
  const size_t count = std::min(kComparedChunk, a.count() - *start);
  return closeness_within(a, b, *start, count, tolerance).mismatches.worst;
}

}  // namespace tenvert
