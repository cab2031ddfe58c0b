// The types of ggml, most of which pack a block of elements behind shared scales.
#pragma once

#include <cstdint>
#include <optional>

#include "tensor/tensor.h"

namespace tenvert::gguf {

struct BlockType {
  uint32_t number;
  std::string_view name;
  size_t elements;  // of one block
  size_t bytes;
  std::optional<DType> plain;  // where a block is one ordinary element
  // Writes float32. Null for a plain type, and for one that cannot be decoded.
  void (*decode)(const char* blocks, size_t count, char* out) = nullptr;
  // Where a block has its float16 scales, which lie side by side.
  size_t scales_at = 0;
  size_t scales = 0;
  // It has another field of several bytes, whose order in a big-endian file is not settled.
  bool has_wide_field = false;
};

// Null for a number that is retired, or newer than this table.
const BlockType* find_block_type(uint32_t number);

// `type` is float32, with as many elements as the blocks hold.
Tensor dequantized(const BlockType& block, SharedBytes blocks, TensorType type, bool swaps_scales);

}  // namespace tenvert::gguf
