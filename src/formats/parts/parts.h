// Formats that are made of other files. The pipeline reads them, since a part may have any format.
#pragma once

#include "formats/schema.h"

namespace tenvert {

// An index with its shards, or a split GGUF from its first part.
extern const Schema kShards;
// A folder's Input has a path and no content.
extern const Schema kFolder;

}  // namespace tenvert
