#pragma once

#include <filesystem>
#include <functional>

#include "models/triton/config.h"

namespace tenvert {

// Where Triton looks for a model's files: NAME/config.pbtxt and NAME/VERSION/model.onnx. With
// --model-config-name=VARIANT, it prefers NAME/configs/VARIANT.pbtxt.

// The readers of a model's files, which the formats provide, since this layer knows no format.
struct ModelReaders {
  std::function<Model(Bytes, Findings&)> config;
  // Refuses a file that is no model, without a place.
  std::function<Model(const std::filesystem::path&)> weights;
};

// The names of the subfolders, hidden ones too, in the order of their bytes.
std::vector<std::string> subfolders_of(const std::filesystem::path& folder);
// The subfolders of a model's folder that Triton takes for versions, in rising order.
std::vector<int64_t> versions_in(const std::filesystem::path& folder);
// The last part of the folder's absolute path, so that "." has a name too.
std::string folder_name(const std::filesystem::path& folder);

// One of a model's configs.
struct ConfigPath {
  std::filesystem::path folder;  // the model's folder
  std::string variant;           // a file's name under configs/, or empty

  static ConfigPath of_file(const std::filesystem::path& path);
  // Whether the model has this variant, which config.pbtxt stands in for otherwise.
  bool has_variant() const;
  std::filesystem::path file() const;
};

std::vector<std::string> variants_in(const std::filesystem::path& folder);
// Whether its name and its place make the file a config, whatever it holds.
bool is_config_path(const std::filesystem::path& path);

// Completes a model with what its config at `path` leaves to the weights or to an ensemble's steps.
void complete_from_folder(Model& model, const std::filesystem::path& path,
                          const ModelReaders& readers);

}  // namespace tenvert
