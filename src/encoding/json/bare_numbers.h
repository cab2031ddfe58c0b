#pragma once

#include "base/bytes.h"
#include "findings/verdicts.h"

namespace tenvert {

// Judges the numbers that some parsers of JSON refuse or round, wherever they stand: NaN, and those
// that no double holds.
struct BareNumberCheck {
  Judge judge;
  Topic non_finite;
  Hint other_encoding;  // suggests an encoding that holds NaN

  // Whether the server objects to any such number.
  bool is_needed() const;
  // Checks the value that starts at `begin`, and returns its end.
  size_t check_value(Bytes text, size_t begin) const;

 private:
  void check_number(std::string_view word, size_t offset) const;
};

}  // namespace tenvert
