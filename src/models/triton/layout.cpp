#include "models/triton/layout.h"

#include <algorithm>

#include "base/folders.h"
#include "base/text.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

// The file that Triton would derive the config from.
std::optional<fs::path> served_file(const ModelConfig& config, const fs::path& folder) {
  const std::vector<int64_t> versions = config.versions.served(versions_in(folder));
  if (versions.empty()) return std::nullopt;
  const fs::path version = folder / std::to_string(versions.back());
  for (const std::string_view usual : {"model.onnx", "model.savedmodel"}) {
    fs::path file = version / (config.file.text.empty() ? usual : config.file.text);
    if (file.extension() == fs::path(usual).extension() && path_exists(file)) return file;
  }
  return std::nullopt;
}

}  // namespace

std::vector<int64_t> versions_in(const fs::path& folder) {
  std::vector<int64_t> versions;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const int64_t version = to_integer<int64_t>(name).value_or(-1);
    if (version >= 0 && name == std::to_string(version) && entry.is_directory(ignored)) {
      versions.push_back(version);
    }
  }
  std::ranges::sort(versions);
  return versions;
}

std::string folder_name(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
}

void complete_from_folder(Model& model, const fs::path& path, const ModelReaders& readers) {
  ModelConfig config = *model.config;
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const bool is_in_place = path.extension() == ".pbtxt" && !versions_in(folder).empty();
  if (is_in_place && model.name.empty() && path.filename() == kConfigFile) {
    model.name = folder_name(folder);
  }
  const auto file = is_in_place && config.is_partial() ? served_file(config, folder) : std::nullopt;
  if (file) {
    try {
      const Model own = readers.weights(*file);
      const Signature* const usual = own.find(kDefaultSignature);
      config.complete(usual != nullptr ? *usual : own.signatures[0]);
    } catch (const DataError& data_error) {
      // Stated inputs are enough to check a request, as in a checkout without the weights.
      if (!config.inputs.empty()) return;
      refuse(Rule::kBadModel, {file->lexically_relative(folder).string(), std::nullopt},
             data_error.finding.message, data_error.finding.help);
    }
    model.signatures = {config.signature()};
  }
  if (config.inputs.empty() && config.outputs.empty()) {
    refuse(Rule::kMissingField, {},
           "the config lists no inputs, and leaves them for Triton to derive",
           "use the model file itself, or the reply of GET /v2/models/NAME/config");
  }
}

}  // namespace tenvert
