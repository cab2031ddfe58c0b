#pragma once

#include <filesystem>

#include "findings/finding.h"
#include "formats/options.h"

namespace tenvert {

// What each file of a folder is, for every command. A model folder has a checkpoint at its top,
// and stands for it.
struct FolderFile {
  enum class Kind {
    kCheckpoint,  // it stands for the folder that it is in
    kShard,       // a checkpoint reads it
    kTensors,
    kTable,
    kMetadata,  // a model's text or bookkeeping
    kOther,
  };

  std::string name;  // its path within the folder
  Kind kind;
  // It is in a model folder, and is not that folder's own checkpoint.
  bool is_beside_checkpoint = false;
  // Why the checkpoint that it belongs to is not whole, or not the only one.
  std::optional<Finding> fault;
};

bool is_named_like_saved_model(std::string_view path);
// The index of the TensorFlow checkpoint that has this prefix, if there is one.
std::optional<std::string> index_of_prefix(const std::string& prefix);

// In natural order, and without hidden files. Throws UsageError.
std::vector<FolderFile> survey_folder(const std::filesystem::path& folder,
                                      const ReadOptions& options);
// Whether the folder itself is a checkpoint of torch.distributed.checkpoint.
bool stands_for_dcp(const std::filesystem::path& folder, const ReadOptions& options);
// The checkpoint that the folder itself stands for, if any.
std::optional<std::string> own_checkpoint(const std::filesystem::path& folder,
                                          const ReadOptions& options);

}  // namespace tenvert
