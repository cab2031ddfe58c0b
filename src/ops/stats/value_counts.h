#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace tenvert {

struct ValueCount {
  double value;
  size_t count;
  size_t first;  // the value's first position
};

// Whether the dtype has so few values, and the tensor so many, that counting beats arithmetic.
bool is_worth_counting(const Tensor& tensor);

// An entry for each bit pattern that occurs in a tensor of at most 16 bits an element.
std::vector<ValueCount> count_values(const Tensor& tensor);

}  // namespace tenvert
