#pragma once

#include <cstddef>

namespace tenvert {

// parse_decimals<float>, sixteen numbers at a time. It needs may_use_avx512().
size_t parse_floats_in_lanes(const char*& start, const char* end, size_t most, char* out);

}  // namespace tenvert
