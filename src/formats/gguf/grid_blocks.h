// The decoders of the types of under four bits, which blocks.cpp inlines.
#pragma once

#include <bit>

#include "formats/gguf/block.h"
#include "formats/gguf/grids.h"

namespace tenvert::gguf {

// A set bit of `signs` makes its element negative.
template <class Grid>
void expand_point(const Grid& grid, int index, float scale, int signs, float* out) {
  const auto& point = grid[static_cast<size_t>(index)];
  for (size_t i = 0; i < point.size(); ++i)
    out[i] = times(times(scale, point[i]), 1 - 2 * ((signs >> i) & 1));
}

// An even number of each eight elements is negative, so seven signs give the last.
inline int eight_signs(int seven) {
  return seven | (std::popcount(static_cast<unsigned>(seven)) & 1) << 7;
}

inline float half_step_scale(Block block, int level, float unit) {
  return block.half(0) * (0.5F + static_cast<float>(level)) * unit;
}

inline void iq2_xxs(Block block, float* out) {
  for (size_t run = 0; run < 32; ++run) {
    const size_t at = 2 + 8 * (run / 4);
    expand_point(kIq2XxsGrid, block.bits(at + run % 4, 0, 8),
                 half_step_scale(block, block.bits(at + 7, 4, 4), 0.25F),
                 eight_signs(block.wide_bits(at + 4, 7 * (run % 4), 7)), out + 8 * run);
  }
}

inline void iq2_xs(Block block, float* out) {
  for (size_t run = 0; run < 32; ++run) {
    expand_point(kIq2XsGrid, block.wide_bits(2 + 2 * run, 0, 9),
                 half_step_scale(block, block.nibble(66, run / 2), 0.25F),
                 eight_signs(block.bits(3 + 2 * run, 1, 7)), out + 8 * run);
  }
}

inline void iq2_s(Block block, float* out) {
  for (size_t run = 0; run < 32; ++run) {
    const int index = block.bits(2 + run, 0, 8) + 256 * block.bits(66 + run / 4, 2 * (run % 4), 2);
    expand_point(kIq2SGrid, index, half_step_scale(block, block.nibble(74, run / 2), 0.25F),
                 block.bits(34 + run, 0, 8), out + 8 * run);
  }
}

inline void iq3_xxs(Block block, float* out) {
  for (size_t run = 0; run < 64; ++run) {
    const size_t at = 66 + 4 * (run / 8);
    const int signs = eight_signs(block.wide_bits(at, 7 * (run / 2 % 4), 7)) >> 4 * (run % 2);
    expand_point(kIq3XxsGrid, block.bits(2 + run, 0, 8),
                 half_step_scale(block, block.bits(at + 3, 4, 4), 0.5F), signs, out + 4 * run);
  }
}

inline void iq3_s(Block block, float* out) {
  for (size_t run = 0; run < 64; ++run) {
    const int index = block.bits(2 + run, 0, 8) + 256 * block.bits(66 + run / 8, run % 8, 1);
    expand_point(kIq3SGrid, index, times(block.half(0), 1 + 2 * block.nibble(106, run / 8)),
                 block.nibble(74, run), out + 4 * run);
  }
}

// The whole point is shifted by an eighth, up or down.
inline void expand_shifted_point(int index, float scale, int goes_down, float* out) {
  const float shift = goes_down != 0 ? -0.125F : 0.125F;
  const auto& point = kIq1Grid[static_cast<size_t>(index)];
  for (size_t i = 0; i < 8; ++i) out[i] = scale * (static_cast<float>(point[i]) + shift);
}

inline void iq1_s(Block block, float* out) {
  for (size_t run = 0; run < 32; ++run) {
    const size_t at = 34 + 2 * (run / 4);
    expand_shifted_point(block.bits(2 + run, 0, 8) + 256 * block.wide_bits(at, 3 * (run % 4), 3),
                         times(block.half(0), 1 + 2 * block.bits(at + 1, 4, 3)),
                         block.bits(at + 1, 7, 1), out + 8 * run);
  }
}

inline void iq1_m(Block block, float* out) {
  // The block's scale lies in the top nibbles of four words.
  int half = 0;
  for (size_t word = 0; word < 4; ++word) half |= block.bits(49 + 2 * word, 4, 4) << 4 * word;
  for (size_t run = 0; run < 32; ++run) {
    const int high = block.nibble(32, run);
    const int level = block.wide_bits(48 + 2 * (run / 8), 3 * (run / 2 % 4), 3);
    expand_shifted_point(block.bits(run, 0, 8) + 256 * (high & 7),
                         times(block.halves[half], 1 + 2 * level), high & 8, out + 8 * run);
  }
}

// Each byte is a fraction in base 3, and each digit of a group of bytes makes a run.
inline void tq1_0(Block block, float* out) {
  const auto expand = [&, d = block.half(52)](size_t at, size_t bytes, int digits) {
    for (int power = 1; digits-- > 0; power *= 3) {
      for (size_t i = 0; i < bytes; ++i)
        *out++ = times(d, (((block.bits(at + i, 0, 8) * power) & 0xff) * 3 >> 8) - 1);
    }
  };
  expand(0, 32, 5);
  expand(32, 16, 5);
  expand(48, 4, 4);
}

inline void tq2_0(Block block, float* out) {
  const float d = block.half(64);
  for (size_t run = 0; run < 8; ++run) {
    for (size_t i = 0; i < 32; ++i)
      out[32 * run + i] = times(d, block.bits(32 * (run / 4) + i, 2 * (run % 4), 2) - 1);
  }
}

}  // namespace tenvert::gguf
