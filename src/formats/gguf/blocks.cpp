#include "formats/gguf/blocks.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/isa.h"
#include "formats/gguf/grid_blocks.h"
#include "tensor/small_float.h"

namespace tenvert::gguf {
namespace {

constexpr size_t kMostBlockElements = 256;
constexpr size_t kMostBlockBytes = 292;

// 16 bytes hold 32 elements: the first half in their low nibbles, and the second in the high ones.
template <class Value>
void expand_nibbles(Block block, size_t at, float* out, Value value) {
  for (size_t i = 0; i < 16; ++i) out[i] = value(block.bits(at + i, 0, 4), i);
  for (size_t i = 0; i < 16; ++i) out[16 + i] = value(block.bits(at + i, 4, 4), 16 + i);
}

void q4_0(Block block, float* out) {
  expand_nibbles(block, 2, out, [d = block.half(0)](int q, size_t) { return times(d, q - 8); });
}

void q4_1(Block block, float* out) {
  expand_nibbles(block, 4, out,
                 [d = block.half(0), m = block.half(2)](int q, size_t) { return times(d, q) + m; });
}

int fifth_bit(Block block, size_t at, size_t i) { return 16 * block.bits(at + i / 8, i % 8, 1); }

void q5_0(Block block, float* out) {
  expand_nibbles(block, 6, out, [&, d = block.half(0)](int q, size_t i) {
    return times(d, q + fifth_bit(block, 2, i) - 16);
  });
}

void q5_1(Block block, float* out) {
  expand_nibbles(block, 8, out, [&, d = block.half(0), m = block.half(2)](int q, size_t i) {
    return times(d, q + fifth_bit(block, 4, i)) + m;
  });
}

void q8_0(Block block, float* out) {
  const float d = block.half(0);
  for (size_t i = 0; i < 32; ++i) out[i] = times(d, block.signed_byte(2 + i));
}

// Element `i` of a run of 16, where each 32 bytes hold four layers of two bits.
int two_bits(Block block, size_t at, size_t run, size_t i) {
  return block.bits(at + 32 * (run / 8) + 16 * (run % 2) + i, 2 * (run / 2 % 4), 2);
}

void q2_k(Block block, float* out) {
  for (size_t run = 0; run < 16; ++run) {
    const float scale = times(block.half(80), block.bits(run, 0, 4));
    const float least = times(block.half(82), block.bits(run, 4, 4));
    for (size_t i = 0; i < 16; ++i)
      out[16 * run + i] = times(scale, two_bits(block, 16, run, i)) - least;
  }
}

void q3_k(Block block, float* out) {
  for (size_t run = 0; run < 16; ++run) {
    const int low = block.bits(96 + run % 8, 4 * (run / 8), 4);
    const int high = block.bits(104 + run % 4, 2 * (run / 4), 2);
    const float scale = times(block.half(108), low + 16 * high - 32);
    for (size_t i = 0; i < 16; ++i) {
      const int third_bit = block.bits(16 * (run % 2) + i, run / 2, 1);
      out[16 * run + i] = times(scale, two_bits(block, 32, run, i) + 4 * third_bit - 4);
    }
  }
}

template <bool HasFifthBit>
void q4_or_q5_k(Block block, float* out) {
  constexpr size_t kNibblesAt = HasFifthBit ? 48 : 16;
  for (size_t run = 0; run < 8; ++run) {
    // The scales, and then the minimums, of the last four runs lie in two pieces.
    const auto six_bits = [&](size_t which) {
      if (run < 4) return block.bits(4 + 4 * which + run, 0, 6);
      return block.bits(8 + run, 4 * which, 4) + 16 * block.bits(4 * which + run, 6, 2);
    };
    const float scale = times(block.half(0), six_bits(0));
    const float least = times(block.half(2), six_bits(1));
    for (size_t i = 0; i < 32; ++i) {
      int q = block.bits(kNibblesAt + 32 * (run / 2) + i, 4 * (run % 2), 4);
      if constexpr (HasFifthBit) q += 16 * block.bits(16 + i, run, 1);
      out[32 * run + i] = times(scale, q) - least;
    }
  }
}

void q6_k(Block block, float* out) {
  for (size_t run = 0; run < 16; ++run) {
    const float scale = times(block.half(208), block.signed_byte(192 + run));
    for (size_t i = 0; i < 16; ++i) {
      const int low = block.bits(64 * (run / 8) + 16 * (run % 4) + i, 4 * (run / 4 % 2), 4);
      out[16 * run + i] = times(scale, low + 16 * two_bits(block, 128, run, i) - 32);
    }
  }
}

using Levels = std::array<float, 16>;
constexpr Levels kNonlinear = {-127, -104, -83, -65, -49, -35, -22, -10,
                               1,    13,   25,  38,  53,  69,  89,  113};
constexpr Levels kDoubledE2m1 = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

void expand_levels(Block block, size_t at, const Levels& levels, float scale, float* out) {
  expand_nibbles(block, at, out,
                 [&](int q, size_t) { return scale * levels[static_cast<size_t>(q)]; });
}

void iq4_nl(Block block, float* out) { expand_levels(block, 2, kNonlinear, block.half(0), out); }

void iq4_xs(Block block, float* out) {
  for (size_t run = 0; run < 8; ++run) {
    const int low = block.bits(4 + run / 2, 4 * (run % 2), 4);
    const int high = block.bits(2 + run / 4, 2 * (run % 4), 2);
    const float scale = times(block.half(0), low + 16 * high - 32);
    expand_levels(block, 8 + 16 * run, kNonlinear, scale, out + 32 * run);
  }
}

void mxfp4(Block block, float* out) {
  expand_levels(block, 1, kDoubledE2m1, std::ldexp(1.0F, block.bits(0, 0, 8) - 128), out);
}

// Each run's scale is an E4M3 without a sign, whose NaN counts as 0.
void nvfp4(Block block, float* out) {
  for (size_t run = 0; run < 4; ++run) {
    const int exponent = block.bits(run, 3, 4);
    const int mantissa = block.bits(run, 0, 3) + (exponent > 0 ? 8 : 0);
    const float scale = block.bits(run, 0, 8) == 0x7f
                            ? 0.0F
                            : std::ldexp(static_cast<float>(mantissa), std::max(exponent, 1) - 11);
    for (size_t i = 0; i < 16; ++i) {
      const int code = block.bits(4 + 8 * run + i % 8, 4 * (i / 8), 4);
      out[16 * run + i] = scale * kDoubledE2m1[static_cast<size_t>(code)];
    }
  }
}

template <size_t Elements, size_t Size, void (*Decode)(Block, float*)>
void decode_blocks(const char* blocks, size_t count, char* out) {
  const float* const halves = small_float_table(DType::kFloat16).data();
  with_best_isa([=] {
    for (size_t i = 0; i < count; ++i) {
      // Being local, the values cannot overlap the block, and are aligned.
      std::array<float, Elements> values;
      Decode({reinterpret_cast<const uint8_t*>(blocks + i * Size), halves}, values.data());
      std::memcpy(out + i * sizeof values, values.data(), sizeof values);
    }
  });
}

template <size_t Elements, size_t Size, void (*Decode)(Block, float*)>
constexpr BlockType decodable(uint32_t number, std::string_view name, size_t scales_at,
                              size_t scales, bool has_wide_field = false) {
  static_assert(Elements <= kMostBlockElements && Size <= kMostBlockBytes);
  return {number,    name,         Elements,
          Size,      std::nullopt, decode_blocks<Elements, Size, Decode>,
          scales_at, scales,       has_wide_field};
}

constexpr std::array kBlockTypes = std::to_array<BlockType>({
    {0, "F32", 1, 4, DType::kFloat32},
    {1, "F16", 1, 2, DType::kFloat16},
    {24, "I8", 1, 1, DType::kInt8},
    {25, "I16", 1, 2, DType::kInt16},
    {26, "I32", 1, 4, DType::kInt32},
    {27, "I64", 1, 8, DType::kInt64},
    {28, "F64", 1, 8, DType::kFloat64},
    {30, "BF16", 1, 2, DType::kBfloat16},
    decodable<32, 18, q4_0>(2, "Q4_0", 0, 1),
    decodable<32, 20, q4_1>(3, "Q4_1", 0, 2),
    decodable<32, 22, q5_0>(6, "Q5_0", 0, 1, true),
    decodable<32, 24, q5_1>(7, "Q5_1", 0, 2, true),
    decodable<32, 34, q8_0>(8, "Q8_0", 0, 1),
    decodable<256, 84, q2_k>(10, "Q2_K", 80, 2),
    decodable<256, 110, q3_k>(11, "Q3_K", 108, 1),
    decodable<256, 144, q4_or_q5_k<false>>(12, "Q4_K", 0, 2),
    decodable<256, 176, q4_or_q5_k<true>>(13, "Q5_K", 0, 2),
    decodable<256, 210, q6_k>(14, "Q6_K", 208, 1),
    decodable<32, 18, iq4_nl>(20, "IQ4_NL", 0, 1),
    decodable<256, 136, iq4_xs>(23, "IQ4_XS", 0, 1, true),
    decodable<32, 17, mxfp4>(39, "MXFP4", 0, 0),
    decodable<64, 36, nvfp4>(40, "NVFP4", 0, 0),
    decodable<256, 66, iq2_xxs>(16, "IQ2_XXS", 0, 1, true),
    decodable<256, 74, iq2_xs>(17, "IQ2_XS", 0, 1, true),
    decodable<256, 82, iq2_s>(22, "IQ2_S", 0, 1),
    decodable<256, 98, iq3_xxs>(18, "IQ3_XXS", 0, 1, true),
    decodable<256, 110, iq3_s>(21, "IQ3_S", 0, 1),
    decodable<256, 50, iq1_s>(19, "IQ1_S", 0, 1, true),
    decodable<256, 56, iq1_m>(29, "IQ1_M", 0, 0, true),
    decodable<256, 54, tq1_0>(34, "TQ1_0", 52, 1),
    decodable<256, 66, tq2_0>(35, "TQ2_0", 64, 1),
    {9, "Q8_1", 32, 36},
    {15, "Q8_K", 256, 292},
    {41, "Q1_0", 128, 18},
    {42, "Q2_0", 64, 18},
});

// Some of the elements of one block.
void decode_part(const BlockType& block, const char* bytes, bool swaps_scales, size_t first,
                 size_t count, char* out) {
  std::array<char, kMostBlockBytes> copy;
  std::copy_n(bytes, block.bytes, copy.begin());
  for (size_t i = 0; swaps_scales && i < block.scales; ++i)
    std::swap(copy[block.scales_at + 2 * i], copy[block.scales_at + 2 * i + 1]);
  std::array<char, kMostBlockElements * sizeof(float)> values;
  block.decode(copy.data(), 1, values.data());
  std::memcpy(out, &values[first * sizeof(float)], count * sizeof(float));
}

}  // namespace

const BlockType* find_block_type(uint32_t number) {
  const auto* const found = std::ranges::find(kBlockTypes, number, &BlockType::number);
  return found == kBlockTypes.end() ? nullptr : found;
}

Tensor dequantized(const BlockType& block, SharedBytes blocks, TensorType type, bool swaps_scales) {
  const Stored stored = {block.name, blocks.view.size()};
  const auto produce = [&block, blocks = std::move(blocks), swaps_scales](size_t first,
                                                                          size_t count, char* out) {
    for (const size_t end = first + count; first < end;) {
      const char* const bytes = blocks.view.data() + first / block.elements * block.bytes;
      const size_t skipped = first % block.elements;
      size_t done = (end - first) / block.elements * block.elements;
      if (done > 0 && skipped == 0 && !swaps_scales) {
        block.decode(bytes, done / block.elements, out);
      } else {
        done = std::min(end - first, block.elements - skipped);
        decode_part(block, bytes, swaps_scales, skipped, done, out);
      }
      first += done;
      out += done * sizeof(float);
    }
  };
  return Tensor(std::move(type), produce).stored_as(stored);
}

}  // namespace tenvert::gguf
