// --max-shard-size: safetensors in the shards of Hugging Face, with their index.
#pragma once

#include "pipeline/folder_output.h"

namespace tenvert {

// `limit` counts the bytes of values. `target` outlives the folder's writing. Refuses a folder that
// would keep a shard or an index from before.
void add_shards(Document document, const Target& target, size_t limit, FolderOutput& folder,
                Findings& findings);

}  // namespace tenvert
