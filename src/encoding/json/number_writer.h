#pragma once

#include <span>
#include <string>

#include "tensor/tensor.h"

namespace tenvert {

struct NumberStyle {
  bool quote_integers = false;
  bool quote_non_finite = false;
  bool space_after_comma = false;
  // The outermost array has no brackets, and a line for each item.
  bool lines = false;
};

// The shortest text that reads back to the same bits, also through a double. It always has a
// point or an exponent, and NaN and the infinities are bare words.
std::string format_float(float value);
std::string format_float(double value);
// The same, but a whole number that int64 holds has no point.
void append_number(std::string& out, double value);

// Writes parts of a tensor of real numbers or bools as nested JSON arrays.
class NumberWriter {
 public:
  NumberWriter(const Tensor& tensor, NumberStyle style);

  // The elements from `first` on, as an array of `shape`, which has no zero in it. Chunks are
  // formatted on all cores and written in order; the whole text is never held.
  void write(size_t first, std::span<const int64_t> shape, Scratch& scratch,
             const Sink& sink) const;

 private:
  struct Part;
  Bytes format(const Part& part, Scratch& scratch) const;

  Tensor native_;
  bool is_bool_;
  NumberStyle style_;
};

}  // namespace tenvert
