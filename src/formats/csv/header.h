// Whether a table's first row names its columns, as the rows below it show.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "findings/finding.h"
#include "formats/csv/profile.h"

namespace tenvert::csv {

struct HeaderGuess {
  bool is_header = false;
  // An error if both readings are plausible, and a warning if the other reading is only possible.
  std::optional<Finding> doubt;
};

// `below` has a profile for each cell of `row`, or none if no row follows. For a row without words,
// the first is enough.
HeaderGuess guess_header(std::span<const std::string> row, std::span<const ColumnProfile> below,
                         size_t offset);

}  // namespace tenvert::csv
