#include "formats/parts/parts.h"

namespace tenvert {

constexpr Schema kShards = {
    .name = "shards",
    .description = "A *.index.json or the first part of a split GGUF, with its parts; read only",
    .capabilities = {Layout::kNamed, kAllDTypes, {FieldKind::kMetadata}},
    .keeps_no_order = true,
    .file = FileCodec{},
};

constexpr Schema kFolder = {
    .name = "folder",
    .description = "The checkpoint in a folder, or else its tensor files by their paths; read only",
    .capabilities = {Layout::kTree, kAllDTypes, {FieldKind::kMetadata}},
    .keeps_no_order = true,
    .file = FileCodec{},
};

}  // namespace tenvert
