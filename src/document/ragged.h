#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

// The places where rows differ, if the schema wants rows alike. Null otherwise, as with Examples.
using RaggedFaults = std::shared_ptr<const std::vector<Finding>>;

// A column of one dtype and one rank that is no tensor: its rows differ in shape, or some have no
// value.
struct Ragged {
  struct Nesting {
    size_t rows = 0;
    // The rows that have a value, in order; all of them if unset.
    std::optional<std::vector<size_t>> present;
    // For each depth within a row, where each list ends among the lists or values one deeper.
    std::vector<std::vector<size_t>> ends;
    // Where the rows first differ, as the finding for a caller that needs a tensor.
    Finding irregularity;

    // The position of a row among those that have a value.
    std::optional<size_t> find_row(size_t row) const;
    // The first item and the end of the list at `index` of `depth`.
    std::pair<size_t, size_t> extent(size_t depth, size_t index) const {
      return {index == 0 ? 0 : ends[depth][index - 1], ends[depth][index]};
    }
  };

  Tensor values;  // a vector
  std::shared_ptr<const Nesting> nesting;
  RaggedFaults faults;

  // The shape with the rows first, and -1 for a size that varies.
  Shape shape() const;
};

}  // namespace tenvert
