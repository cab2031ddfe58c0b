#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"

namespace tenvert {

class JsonTree;
class JsonValue;

// An array of very many small values, such as rows of named features, whose tree would take many
// times the size of its text. Only its extent is known, so that it can be parsed piece by piece.
struct LongArray {
  // Just after the '[', after a comma now and then, and after the ']'.
  std::vector<size_t> cuts;
  // Otherwise the last cut is the end of the text, and parsing finds the fault.
  bool is_closed = false;

  JsonTree* tree = nullptr;
  // Otherwise its items may hold long arrays of strings. Those hold none, which bounds the depth.
  bool is_innermost = true;
  // Whoever parses all the pieces sets this. The arrays that nobody reads are checked last.
  mutable bool checked = false;
  mutable std::optional<std::span<const JsonValue>> items;
};

inline constexpr size_t kPieceSize = size_t{128} << 10;

// Measures the array that opens at `begin`. Empty if it is short, or if its values are few.
std::optional<LongArray> scan_long_array(Bytes text, size_t begin);

}  // namespace tenvert
