#pragma once

#include <functional>
#include <vector>

#include "encoding/json/block.h"

namespace tenvert {

// The values of one column of rows. They are decoded a batch at a time, each under the dtype that
// the column seems to have by then, so that no batch's text need be kept.
class ColumnValues {
 public:
  // The cells of the batch at hand.
  std::vector<JsonValue> cells;

  // `path_of` names an element by its position in the column. Columns may decode at once.
  void decode(const JsonTree& tree, Dialect dialect, DType dtype, bool inferred,
              const ElementPath& path_of);

  // Values that follow those decoded so far.
  void add_decoded(const Tensor& values);

  bool is_out_of_range() const;
  // Brings all batches to the column's final dtype. Returns false if they must be decoded again.
  bool settle(DType dtype, const std::function<bool()>& has_minus_zero);
  // Returns the values as a vector, or nothing if a value is faulty.
  std::optional<Tensor> finish(DType dtype, Findings& findings) &&;

 private:
  void append(Tensor part);
  void note(const Finding& finding);

  std::vector<Tensor> parts_;
  size_t count_ = 0;
  DTypeSet refused_as_;
  std::vector<Finding> findings_;
};

}  // namespace tenvert
