#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <variant>

#include "tensor/tensor.h"

namespace tenvert {

// One element, exactly. Floats of under 64 bits are a float, so that they print briefly.
using Scalar =
    std::variant<bool, int64_t, uint64_t, float, double, std::complex<double>, std::string>;

Scalar element_at(const Tensor& tensor, size_t position);
// The shortest text that reads back; text in quotes.
std::string format_scalar(const Scalar& value);
// The magnitude for a complex number, and NaN for text.
double to_double(const Scalar& value);

}  // namespace tenvert
