#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace tenvert {

// A float32's shortest digits that read back as it, and where its text lies among them.
struct FloatDigits {
  std::array<char, 13> digits;  // with zeros before and after
  uint8_t begin;
  uint8_t point;
  uint8_t end;  // 0 for a value that needs an exponent, or is large or not finite
};

// For many values at once, in vector code. Signs are left out. `./dev floats` checks every value.
void find_digits(std::span<const float> values, FloatDigits* out);

}  // namespace tenvert
