#pragma once

#include <vector>

#include "base/hint.h"
#include "tensor/tensor.h"

namespace tenvert {

// Another layout of the same elements: a reshape, a transpose, and a reshape.
struct Arrangement {
  Shape split;
  std::vector<size_t> order;
  Shape result;

  // Where the element at a position of the result comes from.
  size_t source_of(size_t position) const;
  Tensor apply(const Tensor& tensor) const;
  // The options of `convert` that make it from this shape; none if nothing changes.
  std::vector<Option> edits(const Shape& from) const;
};

enum class Layouts {
  kAxes,    // axes that are moved, joined or split, as frameworks differ in
  kRotary,  // each head's two halves interleaved, as llama.cpp stores queries and keys
};

// The ways to turn one shape into another of the same count, the plainest first.
std::vector<Arrangement> arrangements(const Shape& from, const Shape& to, Layouts layouts);

// The positions of the axes whose size is not 1.
std::vector<size_t> long_axes(const Shape& shape);

}  // namespace tenvert
