#pragma once

#include <filesystem>

#include "findings/finding.h"
#include "formats/options.h"

namespace tenvert {

// What each file of a folder is, for every command. A model folder has a checkpoint at its top, and
// is read as that checkpoint.
struct FolderFile {
  enum class Kind {
    kCheckpoint,  // stands for the folder that it is in
    kShard,       // is read as part of a checkpoint
    kTensors,
    kTable,
    kMetadata,  // a model's text or bookkeeping
    kOther,
  };

  std::string name;  // the path within the folder
  Kind kind;
  // The file is in a model folder, and is not that folder's own checkpoint.
  bool is_beside_checkpoint = false;
  // Why the file's checkpoint is incomplete, or is not the only checkpoint.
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
