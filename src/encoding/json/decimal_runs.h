#pragma once

#include <cstddef>

namespace tenvert {

// Parses up to `most` numbers like -12.345, each of under 16 characters and followed by a comma or
// by the end of a row, and moves `at` past them. Returns how many: it stops at any other text, near
// `end`, and at once on a processor without AVX2.
template <class Real>
size_t parse_decimals(const char*& at, const char* end, size_t most, char* out);

}  // namespace tenvert
