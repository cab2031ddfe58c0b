// What the scan of a run shares with the threads that measure its stretches.
#pragma once

#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "base/text.h"
#include "encoding/json/byte_masks.h"

namespace tenvert {

// One bit for each byte of a block.
struct RunMasks {
  // An exponent's e counts as a point, since the numbers that have one would each cost a branch.
  explicit RunMasks(const char* block)
      : commas(mask_of(block, ',')),
        quotes(mask_of(block, '"')),
        points(mask_where(
            block, [](auto bytes) { return (bytes == int8_t{'.'}) | (bytes == int8_t{'e'}); })),
        others(mask_where(
            block, [](auto bytes) { return (bytes > int8_t{'9'}) & (bytes != int8_t{'e'}); })) {}

  uint64_t commas;
  uint64_t quotes;
  uint64_t points;
  uint64_t others;  // ASCII above '9': brackets, braces, letters
};

inline size_t count_bits(uint64_t bits) { return static_cast<size_t>(std::popcount(bits)); }

// What the tokens are made of, besides digits and signs.
struct RunSpelling {
  size_t literals = 0;
  bool has_fractions = false;

  // False for a character that no run has.
  bool note_letter(char c) {
    // true, false and null each have one of these, and no number has.
    literals += c == 'u' || c == 's';
    has_fractions = true;
    return c != '{' && c != '}' && c != '\\' && c != ':';
  }
};

// The arrays at one depth.
struct RunLevel {
  size_t commas_before;  // the one that is open
  size_t tokens;         // in each
  size_t arrays;

  // False if the open array is empty, or unlike the others. `before` ends at its bracket.
  bool close(size_t commas, Bytes before) {
    const size_t own = commas - commas_before + 1;
    if (own == 1 && trim(before).back() == '[') return false;
    if (tokens == 0) tokens = own;
    return tokens == own;
  }
};

// Text without quotes, which can be measured without knowing what came before it.
struct Stretch {
  // Its depths count from this one at its start. Deeper arrays are left to one thread.
  static constexpr size_t kFirstDepth = 6;

  size_t commas = 0;
  RunSpelling spelling;
  std::array<RunLevel, 2 * kFirstDepth + 1> levels{};  // of the arrays that lie wholly within it
  size_t depth = kFirstDepth;                          // at its end
  size_t least_depth = kFirstDepth;
  // For each array that it closes but does not open: the commas before the bracket, and its place.
  std::array<std::pair<size_t, size_t>, kFirstDepth + 1> ends{};
};

// The pieces of `run` from `start` to `stop`, up to the first that is no stretch.
std::vector<Stretch> measure_stretches(Bytes run, size_t start, size_t stop, size_t piece_size);

}  // namespace tenvert
