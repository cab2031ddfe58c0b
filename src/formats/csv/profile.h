// What the cells of a column look like, and so what kind of column it is.
#pragma once

#include <string>
#include <vector>

#include "formats/csv/cell.h"

namespace tenvert::csv {

inline constexpr Spellings kGaps = {Spelling::kBlank, Spelling::kMissing};
inline constexpr Spellings kWords = {Spelling::kAmount, Spelling::kList, Spelling::kText};

enum class ColumnKind {
  kNumbers,  // or gaps
  kBools,
  kCodes,  // numbers of which some start with a zero
  kText,
  kStrayWord,  // numbers, but for one cell or under a tenth
};

struct ColumnProfile {
  struct Example {
    Spelling spelling;
    std::string cell;
    size_t offset;
  };

  Spellings spellings;
  std::vector<Example> examples;  // the first of each spelling, in the file's order
  size_t numbers = 0;
  size_t others = 0;  // words and bools
  size_t texts = 0;   // the `others` that do not look like a value at all

  void add(Bytes cell, size_t offset);
  void merge(const ColumnProfile& other);

  ColumnKind kind() const;
  bool is_blank() const { return (spellings - Spellings{Spelling::kBlank}).empty(); }
  // The column must have a cell of one of these spellings.
  const Example& first_of(Spellings wanted) const;

 private:
  void add_example(Spelling spelling, Bytes cell, size_t offset);
};

}  // namespace tenvert::csv
