#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "base/isa.h"
#include "encoding/proto/varints.h"
#include "encoding/proto/wire.h"

namespace tenvert {
namespace {

// The varints are counted for each block of this many bytes, so that any one is soon found.
constexpr size_t kVarintBlock = 1024;
constexpr uint64_t kHighBits = 0x8080808080808080;

// What the bytes of varints show without being decoded.
struct VarintWidths {
  // The union of the bits of all the bytes that are not the first of their varint, and of those
  // that are not the second either.
  uint8_t after_first = 0;
  uint8_t after_second = 0;
  bool is_too_long = false;

  void add(const VarintWidths& other) {
    after_first |= other.after_first;
    after_second |= other.after_second;
    is_too_long |= other.is_too_long;
  }
};

// Continuation bytes are negative, and a comparison gives -1 where it holds.
using ByteLanes = int8_t __attribute__((vector_size(16)));

uint8_t union_of_lanes(ByteLanes lanes) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(lanes);
  uint64_t bits = halves[0] | halves[1];
  bits |= bits >> 32;
  bits |= bits >> 16;
  return static_cast<uint8_t>(bits | bits >> 8);
}

// Returns how many varints end in a block. It looks at ten more bytes.
uint32_t measure_block(const char* bytes, VarintWidths& widths) {
  const auto at = [bytes](size_t i) { return load<ByteLanes>(bytes + i); };
  ByteLanes continued{};
  ByteLanes after_first{};
  ByteLanes after_second{};
  for (size_t i = 0; i < kVarintBlock; i += sizeof(ByteLanes)) {
    const ByteLanes goes_on = at(i) < 0;
    const ByteLanes next = goes_on & at(i + 1);
    continued -= goes_on;
    after_first |= next;
    after_second |= (next < 0) & at(i + 2);
  }
  ByteLanes ten_in_a_row{};
  if (union_of_lanes(after_second) >= 0x80) {
    for (size_t i = 0; i < kVarintBlock; i += sizeof(ByteLanes)) {
      ten_in_a_row |= at(i) & at(i + 1) & at(i + 2) & at(i + 3) & at(i + 4) & at(i + 5) &
                      at(i + 6) & at(i + 7) & at(i + 8) & at(i + 9);
    }
  }
  widths.add({union_of_lanes(after_first), union_of_lanes(after_second),
              union_of_lanes(ten_in_a_row) >= 0x80});
  const auto counts = std::bit_cast<std::array<uint8_t, sizeof(ByteLanes)>>(continued);
  return uint32_t{kVarintBlock} - std::accumulate(counts.begin(), counts.end(), uint32_t{0});
}

// The block that opens `rest`.
uint32_t count_varints(Bytes rest, VarintWidths& widths) {
  std::array<char, kVarintBlock + kLongestVarint> padded;
  const char* bytes = rest.data();
  if (rest.size() < padded.size()) {
    std::fill(std::ranges::copy(rest, padded.begin()).out, padded.end(), '\0');
    bytes = padded.data();
  }
  const uint32_t ends = with_best_isa([&] { return measure_block(bytes, widths); });
  return ends - static_cast<uint32_t>(kVarintBlock - std::min(rest.size(), kVarintBlock));
}

// Passes the last bytes of `count` varints.
Bytes skip_varints(Bytes rest, size_t count) {
  for (; count > 8; rest.remove_prefix(8))
    count -= static_cast<size_t>(std::popcount(~load<uint64_t>(rest.data()) & kHighBits));
  for (; count > 0; rest.remove_prefix(1)) count -= (rest[0] & 0x80) == 0;
  return rest;
}

// A bit for each of 64 bytes that ends a varint.
uint64_t varint_ends(const char* bytes) {
  uint64_t ends = 0;
  for (size_t i = 0; i < 64; i += 8)
    ends |= ((~load<uint64_t>(bytes + i) & kHighBits) * 0x0002040810204081) >> 56 << i;
  return ends;
}

// The bits that a T keeps, without a branch. It may read ten bytes of any varint.
template <class T>
uint64_t varint_at(const char* bytes, size_t size) {
  const auto word = load<uint64_t>(bytes);
  if constexpr (std::is_same_v<T, uint8_t>) return (word & 0x7f) | (word & word >> 1 & 0x80);
  const uint64_t ends = ~word & kHighBits;
  uint64_t bits = word & (ends ^ (ends - 1));
  bits = (bits & 0x007f007f007f007f) | (bits & 0x7f007f007f007f00) >> 1;
  bits = (bits & 0x00003fff00003fff) | (bits & 0x3fff00003fff0000) >> 2;
  bits = (bits & 0x000000000fffffff) | (bits & 0x0fffffff00000000) >> 4;
  if constexpr (sizeof(T) == 8 || std::is_same_v<T, bool>) {
    const uint64_t last = load<uint16_t>(bytes + 8);
    const uint64_t top = (last & 0x7f) | (last & last >> 1 & 0x80);
    bits |= top << 56 & (0 - uint64_t{size > 8});
  }
  return bits;
}

// With the ends of many varints known at once, none has to wait for the size of the one before.
template <class T>
void decode_varints(Bytes rest, size_t count, char* out) {
  const char* const end = out + count * sizeof(T);
  while (std::cmp_greater_equal(end - out, 64 * sizeof(T)) && rest.size() >= 64 + kLongestVarint) {
    size_t start = 0;
    for (uint64_t ends = varint_ends(rest.data()); ends != 0; ends &= ends - 1, out += sizeof(T)) {
      const size_t next = static_cast<size_t>(std::countr_zero(ends)) + 1;
      store(out, static_cast<T>(varint_at<T>(rest.data() + start, next - start)));
      start = next;
    }
    rest.remove_prefix(start);
  }
  for (; out != end; out += sizeof(T)) store(out, static_cast<T>(take_varint(rest).value_or(0)));
}

// `ended`: how many varints end before each block.
template <class T>
Tensor varints_view(const SharedBytes& run, DType dtype, std::vector<uint32_t> ended) {
  TensorType type = TensorType::vector(dtype, ended.back());
  return {std::move(type), [run, ended = std::move(ended)](size_t first, size_t count, char* out) {
            // The block in which the varint before the first one ends.
            const auto block = static_cast<size_t>(
                std::lower_bound(ended.begin() + 1, ended.end(), first) - ended.begin() - 1);
            with_best_isa([&] {
              const Bytes rest = run.view.substr(block * kVarintBlock);
              decode_varints<T>(skip_varints(rest, first - ended[block]), count, out);
            });
          }};
}

}  // namespace

std::optional<Tensor> read_varints(const SharedBytes& run, DType carrier) {
  const Chunks tasks = {Chunks{run.view.size(), kVarintBlock}.count(), 2048};
  std::vector<uint32_t> ended(tasks.total + 1);
  std::vector<VarintWidths> parts(tasks.count());
  parallel_for(tasks.count(), [&](size_t task, Scratch&) {
    VarintWidths own;
    for (size_t i = 0, block = tasks.first(task); i < tasks.length(task); ++i, ++block)
      ended[block + 1] = count_varints(run.view.substr(block * kVarintBlock), own);
    parts[task] = own;
  });
  std::partial_sum(ended.begin(), ended.end(), ended.begin());
  VarintWidths widths;
  for (const VarintWidths& part : parts) widths.add(part);

  if (widths.is_too_long) return std::nullopt;
  if (carrier == DType::kBool) return varints_view<bool>(run, carrier, std::move(ended));
  if (widths.after_first < 2) return varints_view<uint8_t>(run, DType::kUint8, std::move(ended));
  if (widths.after_second < 4) return varints_view<uint16_t>(run, DType::kUint16, std::move(ended));
  return item_size(carrier) == 4 ? varints_view<uint32_t>(run, carrier, std::move(ended))
                                 : varints_view<uint64_t>(run, carrier, std::move(ended));
}

}  // namespace tenvert
