#pragma once

#include <optional>

#include "tensor/tensor.h"

namespace tenvert {

struct Occurrences {
  size_t count = 0;
  size_t first = 0;

  void note(size_t position) {
    if (count++ == 0) first = position;
  }
  // `later` covers later positions.
  void append(const Occurrences& later) {
    if (count == 0) first = later.first;
    count += later.count;
  }
};

// What a change of dtype would do to the values.
struct Changes {
  Occurrences changed;       // in any way
  Occurrences out_of_range;  // so that rounding cannot help
};

// These take any two dtypes that are not text. Each value is rounded once: floats to nearest even,
// and to integers toward zero.
Changes find_changes(const Tensor& tensor, DType target);
// A value that is out of range becomes zero or infinity, so look at find_changes first when
// narrowing.
Tensor converted(const Tensor& tensor, DType target);

// The same real values in a dtype that visit_native takes.
Tensor as_native(const Tensor& tensor);
// A complex tensor as a vector of real, imaginary, real, ...; any other as a vector of itself.
Tensor components(const Tensor& tensor);

}  // namespace tenvert
