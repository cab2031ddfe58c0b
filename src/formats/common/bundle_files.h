// The files of a TensorFlow checkpoint, for its reader and for the survey of a folder.
#pragma once

#include <optional>
#include <string>

#include "base/input.h"

namespace tenvert::tf {

inline constexpr std::string_view kIndexEnding = ".index";
// Within a SavedModel's folder.
inline constexpr std::string_view kVariablesIndex = "variables/variables.index";

// The path of the index, if `path` is named like a data file.
std::optional<std::string> index_of_data_file(std::string_view path);
// The common ending of the paths of an index's data files. Empty if the index is damaged.
std::optional<std::string> data_file_ending(const Input& index);
// The last part of the prefix that a file called `checkpoint` names as the latest.
std::optional<std::string> latest_checkpoint(Bytes state);

}  // namespace tenvert::tf
