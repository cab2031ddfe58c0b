// LevelDB's table: blocks of sorted keys with their values, an index of the blocks, and a footer.
#pragma once

#include <map>
#include <string>

#include "base/bytes.h"

namespace tenvert {

using SortedTable = std::map<std::string, SharedBytes, std::less<>>;

// Whether the file ends as a table does, and that table starts where the file does.
bool is_sorted_table(Bytes file);
// Values that are not compressed stay in place. Refuses a damaged table.
SortedTable read_sorted_table(const SharedBytes& file, bool verify);

}  // namespace tenvert
