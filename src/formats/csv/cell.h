// What one cell of a table says, in the spellings of spreadsheets.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/enum_set.h"

namespace tenvert::csv {

enum class Spelling {
  kBlank,
  kMissing,  // NA, null
  kBool,
  kZeroPadded,  // 02134
  kInteger,
  kReal,          // with no decimal mark: 1e5, inf
  kPoint,         // 1.5, 1,234.5
  kPointGroups,   // 1,234,567
  kComma,         // 1,05, 1.234,5
  kCommaGroups,   // 1.234.567
  kSpaceGroups,   // 1 000
  kPointOrGroup,  // 1.234
  kCommaOrGroup,  // 1,234
  kCommaOrList,   // 1,2
  kGroupsOrList,  // 101,102,103
  kSpacesOrList,  // 101 102
  kAmount,        // $5, 12%
  kList,          // 7 8, 1,2,3
  kText,
};
using Spellings = EnumSet<Spelling>;

Spelling spelling_of(Bytes cell);
constexpr bool is_number(Spelling spelling) {
  return spelling >= Spelling::kZeroPadded && spelling < Spelling::kAmount;
}
constexpr bool is_words(Spelling spelling) { return spelling >= Spelling::kAmount; }

constexpr bool is_gap(Spelling spelling) { return spelling <= Spelling::kMissing; }

struct Number {
  std::string token;  // as JSON has it
  bool is_grouped = false;
  bool is_zero_padded = false;
};
// Empty if the cell is no number with that decimal mark.
std::optional<Number> number_in(Bytes cell, char mark);

// Refuses with `syntax`.
void require_utf8(Bytes cell, size_t offset);

}  // namespace tenvert::csv
