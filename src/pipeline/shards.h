#pragma once

#include "pipeline/parts.h"

namespace tenvert {

// A checkpoint in several files: an index with its shards, or a split GGUF from its first part.

bool is_sharded(const Input& input);
// Whether a file of this name may be such an index or first part.
bool is_named_like_shards(std::string_view name);
// The other files of a sharded checkpoint, by their paths from its folder. None for a damaged
// index.
std::vector<std::string> shard_files(const Input& input);
Document read_shards(const Input& input, Parts& parts, Findings& findings);

}  // namespace tenvert
