#pragma once

#include <cstddef>

namespace tenvert {

// Parses up to `most` numbers that are each followed by a comma, or by the end of a row and a
// comma, and moves `at` past them. Returns how many. It stops at once on a processor without AVX2,
// near `end`, and at a number that it cannot round for sure: for a double, one with an exponent or
// with over 15 digits.
template <class Real>
size_t parse_decimals(const char*& at, const char* end, size_t most, char* out);

}  // namespace tenvert
