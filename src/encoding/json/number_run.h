#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "tensor/shape.h"

namespace tenvert {

// Nearly every byte of a tensor's JSON is one array of numbers, where general parsers are slow. A
// run is such an array, flat or evenly nested, that has been measured but not yet parsed: its
// brackets and commas are sound, and the tokens between them are unread until the dtype is known.
struct NumberRun {
  // A place where parsing can start: just after a comma.
  struct Cut {
    size_t at;     // within `text`
    size_t index;  // of the next token
  };

  Bytes text;  // from '[' to ']'
  Shape shape;
  size_t count = 0;
  std::vector<Cut> cuts;

  bool has_quotes = false;
  bool has_fractions = false;  // a point, an exponent, NaN or Infinity
  size_t literals = 0;         // true, false and null
  // Set by the code that checks the tokens. The runs that no reader takes are checked last.
  mutable bool checked = false;

  // The place before the token at `index`. The search starts at `known` if that is nearer than a
  // cut.
  Cut cut_before(size_t index, Cut known = {0, 0}) const;
  // Where the token at `index` starts within `text`.
  size_t find_token(size_t index) const;
};

inline constexpr size_t kCutSpacing = size_t{256} << 10;

// Measures the array that opens `text`. Returns nothing if the array is no run: if it is unclosed,
// empty or ragged, or holds objects or text.
std::optional<NumberRun> scan_run(Bytes text, size_t cut_spacing = kCutSpacing);

}  // namespace tenvert
