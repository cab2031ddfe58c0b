#pragma once

#include <cstddef>
#include <vector>

#include "document/document.h"

namespace tenvert {

// Takes runs of rows from a document, each at a cost that does not depend on the other rows.
class RowCutter {
 public:
  enum class Scalars { kRefused, kRepeated };

  // Refuses tensors that differ in their rows, and a document without rows.
  explicit RowCutter(Document document, Scalars scalars = Scalars::kRefused);

  size_t rows() const { return rows_; }
  // The result has all the fields and parameters. A sibling with a value for each row is cut too.
  Document cut(size_t first, size_t count) const;

 private:
  struct Columns {
    Member member;
    // For an array that is JsonText: the bracket or comma before each item, and the last bracket.
    std::vector<size_t> separators;

    Node cut(size_t first, size_t count) const;
  };

  void take_siblings();

  Document rest_;  // what every part has
  Columns root_;
  std::vector<Columns> siblings_;
  size_t rows_ = 0;
};

}  // namespace tenvert
