#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/bytes.h"

namespace tenvert {

// A square of elements of `Size` bytes, each row of which is one vector of 16 bytes.
template <size_t Size>
class TransposeBlock {
 public:
  static constexpr size_t kSide = 16 / Size;

  // The steps from row to row count bytes.
  static void copy(const char* from, int64_t from_step, char* to, size_t to_step) {
    Rows rows;
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i)
      rows[i] = load<Vector>(from + static_cast<int64_t>(i) * from_step);
      // Interleaving the upper half with the lower one, once for each bit of an index, transposes.
#pragma GCC unroll 4
    for (size_t round = 1; round < kSide; round *= 2)
      rows = interleaved(rows, std::make_index_sequence<kSide>());
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i) store(to + i * to_step, rows[i]);
  }

 private:
  using Vector = uint8_t __attribute__((vector_size(16)));
  using Rows = std::array<Vector, kSide>;

  template <size_t Half, size_t... Byte>
  static Vector zip(Vector a, Vector b, std::index_sequence<Byte...> /*bytes*/) {
    return __builtin_shufflevector(
        a, b, (8 * Half + Byte / Size % 2 * 16 + Byte / (2 * Size) * Size + Byte % Size)...);
  }

  template <size_t... Row>
  static Rows interleaved(const Rows& rows, std::index_sequence<Row...> /*rows*/) {
    return {
        zip<Row % 2>(rows[Row / 2], rows[Row / 2 + kSide / 2], std::make_index_sequence<16>())...};
  }
};

}  // namespace tenvert
