#pragma once

#include <filesystem>
#include <functional>

#include "models/triton/config.h"

namespace tenvert {

// Where Triton looks for a model's files: NAME/config.pbtxt and NAME/VERSION/model.onnx.

// How those files are read, which the formats know and this layer does not.
struct ModelReaders {
  std::function<Model(Bytes, Findings&)> config;
  // Refuses a file that is no model, without a place.
  std::function<Model(const std::filesystem::path&)> weights;
};

// The folders in a model's own that Triton takes for versions, in rising order.
std::vector<int64_t> versions_in(const std::filesystem::path& folder);
// The last part of its absolute path, so that "." has a name too.
std::string folder_name(const std::filesystem::path& folder);
// Completes the model of the config at `path`, if that leaves its inputs or outputs to the weights.
void complete_from_folder(Model& model, const std::filesystem::path& path,
                          const ModelReaders& readers);

}  // namespace tenvert
