#include <array>
#include <atomic>

#include "base/isa.h"
#include "encoding/proto/varints.h"
#include "encoding/proto/wire.h"
#include "tensor/convert.h"
#include "tensor/native.h"

namespace tenvert {
namespace {

template <class Visit>
void visit_integer(DType dtype, Visit visit) {
  visit_native(dtype, [&]<class T>(T zero) {
    if constexpr (std::is_integral_v<T>) visit(zero);
  });
}

template <class T>
uint64_t varint_bits(T value) {
  return static_cast<uint64_t>(static_cast<Widest<T>>(value));
}

// Comparisons vectorize, which a count of leading zeros does not.
template <class T>
uint32_t size_of_varint(T value) {
  if constexpr (sizeof(T) == 8) {
    return static_cast<uint32_t>(varint_size(varint_bits(value)));
  } else {
    const auto over = [value](int bits) -> uint32_t {
      return int64_t{value} >= int64_t{1} << bits;
    };
    return 1 + over(7) + over(14) + over(21) + over(28) + (std::cmp_less(value, 0) ? 9 : 0);
  }
}

template <class T>
size_t sum_varint_sizes(std::span<const T> values) {
  constexpr size_t kLanes = 128;
  uint32_t size = 0;
  for (; values.size() >= kLanes; values = values.subspan(kLanes)) {
    for (size_t i = 0; i < kLanes; ++i) size += size_of_varint(values[i]);
  }
  for (const T value : values) size += size_of_varint(value);
  return size;
}

// By a varint's size, the high bits of its first eight bytes.
constexpr auto kContinuationBits = [] {
  std::array<uint64_t, kLongestVarint + 1> bits{};
  for (size_t size = 2; size < bits.size(); ++size) bits[size] = bits[size - 1] << 8 | 0x80;
  return bits;
}();

// Without a branch, since sizes follow no pattern. It may write ten bytes for any value.
template <class T>
char* put_varint(char* out, T value) {
  const uint64_t bits = varint_bits(value);
  if constexpr (std::is_same_v<T, uint8_t>) {
    store(out, static_cast<uint16_t>(bits | 0x100));
    return out + 1 + (bits >> 7);
  }
  uint64_t spread = (bits & 0xfffffff) | (bits & 0xfffffff0000000) << 4;
  spread = (spread & 0x00003fff00003fff) | (spread & 0x0fffc0000fffc000) << 2;
  spread += spread & 0x3f803f803f803f80;
  const size_t size = varint_size(bits);
  store(out, spread | kContinuationBits[size]);
  store(out + 8, static_cast<uint16_t>(bits >> 56 | 0x100));
  return out + size;
}

Chunks varint_chunks(const Tensor& integers) { return {integers.count(), size_t{128} << 10}; }

}  // namespace

size_t varints_size(const Tensor& integers) {
  const Tensor native = as_native(integers);
  const Chunks chunks = varint_chunks(native);
  std::atomic<size_t> size = 0;
  parallel_for(chunks.count(), [&](size_t chunk, Scratch& scratch) {
    visit_integer(native.dtype(), [&]<class T>(T /*zero*/) {
      const auto values =
          native.read_as<T>(chunks.first(chunk), chunks.length(chunk), scratch.input);
      size += with_best_isa([values] { return sum_varint_sizes(values); });
    });
  });
  return size;
}

void write_varints(const Tensor& integers, const Sink& sink) {
  const Tensor native = as_native(integers);
  const Chunks chunks = varint_chunks(native);
  const auto encode = [&](size_t chunk, Scratch& scratch) {
    char* const start = scratch.output.reserve(chunks.length(chunk) * kLongestVarint);
    const char* end = start;
    visit_integer(native.dtype(), [&]<class T>(T /*zero*/) {
      const auto values =
          native.read_as<T>(chunks.first(chunk), chunks.length(chunk), scratch.input);
      end = with_best_isa([values, start] {
        char* out = start;
        for (const T value : values) out = put_varint(out, value);
        return out;
      });
    });
    return Bytes(start, end);
  };
  parallel_write(chunks.count(), encode, sink);
}

}  // namespace tenvert
