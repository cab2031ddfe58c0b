#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "tensor/dtype.h"

namespace tenvert {

// A float of 16 bits or fewer: sign, exponent, mantissa. float32 holds each of them exactly.
struct SmallFloat {
  enum class Specials {
    kIeee,            // infinities and NaNs in the top exponent
    kNanIsAllOnes,    // no infinity
    kNanIsMinusZero,  // no infinity and no -0
    kNone,            // every pattern is a number
    kUnsignedPowers,  // no sign, mantissa or zero; all ones is NaN
  };

  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;

  float decode(uint16_t bits) const;
  // Rounds to nearest even. Empty if the value is out of range, or a NaN or infinity that the
  // type lacks.
  std::optional<uint16_t> encode(double value) const;
  uint16_t largest_bits() const;
  float largest() const { return decode(largest_bits()); }

 private:
  uint16_t sign_bit() const { return static_cast<uint16_t>(1 << (exponent_bits + mantissa_bits)); }
  std::optional<uint16_t> encode_special(double value) const;
};

SmallFloat small_float(DType dtype);

// The value of every bit pattern, made on first use.
std::span<const float> small_float_table(DType dtype);

}  // namespace tenvert
