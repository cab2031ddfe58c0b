#pragma once

#include <cstddef>
#include <cstdint>

namespace tenvert::gguf {

// A block's bytes. Each decoder goes through the bytes in runs with one scale and one shift, so the
// loops vectorize. The order of the float operations settles the rounding and the sign of a zero.
struct Block {
  const uint8_t* bytes;
  const float* halves;

  int bits(size_t at, size_t lowest, int count) const {
    return (bytes[at] >> lowest) & ((1 << count) - 1);
  }
  // Up to nine bits, which may lie in two bytes.
  int wide_bits(size_t at, size_t lowest, int count) const {
    const size_t last = at + (lowest + static_cast<size_t>(count) - 1) / 8;
    return ((bytes[at + lowest / 8] | bytes[last] << 8) >> lowest % 8) & ((1 << count) - 1);
  }
  int nibble(size_t at, size_t index) const { return bits(at + index / 2, 4 * (index % 2), 4); }
  int signed_byte(size_t at) const { return static_cast<int8_t>(bytes[at]); }
  float half(size_t at) const { return halves[bytes[at] | (bytes[at + 1] << 8)]; }
};

inline float times(float scale, int level) { return scale * static_cast<float>(level); }

}  // namespace tenvert::gguf
