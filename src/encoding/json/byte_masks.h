#pragma once

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <array>
#include <cstdint>

#include "base/bytes.h"

// Text is searched 64 bytes at a time, with a bit of the result for each byte.
namespace tenvert {

inline constexpr size_t kMaskedBytes = 64;

// `test` takes a signed byte, or a vector of them.
template <class Test>
uint64_t plain_mask_where(const char* block, Test test) {
  uint64_t mask = 0;
  for (size_t at = 0; at < kMaskedBytes; ++at) {
    mask |= uint64_t{test(load<int8_t>(block + at)) != 0} << at;
  }
  return mask;
}

template <class Test>
uint64_t mask_where(const char* block, Test test) {
  using Vector [[maybe_unused]] = int8_t __attribute__((vector_size(16)));
#if defined(__SSE2__)
  const auto part = [&](size_t at) {
    const auto hits = reinterpret_cast<__m128i>(test(load<Vector>(block + at)));
    return static_cast<uint64_t>(_mm_movemask_epi8(hits)) << at;
  };
  return part(0) | part(16) | part(32) | part(48);
#elif defined(__aarch64__)
  // Each hit keeps its own bit, and neighbours are added until eight share a byte.
  const auto part = [&](size_t at) {
    const auto hits = reinterpret_cast<uint8x16_t>(test(load<Vector>(block + at)));
    return vandq_u8(hits, vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
  };
  const uint8x16_t fours = vpaddq_u8(vpaddq_u8(part(0), part(16)), vpaddq_u8(part(32), part(48)));
  return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
#else
  return plain_mask_where(block, test);
#endif
}

inline uint64_t mask_of(const char* block, int8_t wanted) {
  return mask_where(block, [wanted](auto bytes) { return bytes == wanted; });
}

// The 64 bytes from `at`: in place, or near the end in `spare`, followed by zeros.
inline const char* block_at(const char* at, const char* end,
                            std::array<char, kMaskedBytes>& spare) {
  if (end - at >= std::ssize(spare)) [[likely]]
    return at;
  spare = {};
  std::memcpy(spare.data(), at, static_cast<size_t>(end - at));
  return spare.data();
}

}  // namespace tenvert
