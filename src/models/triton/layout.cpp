#include "models/triton/layout.h"

#include <algorithm>
#include <set>

#include "base/folders.h"
#include "base/input.h"
#include "base/text.h"
#include "models/triton/backend.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kVariantsFolder = "configs";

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

// Steps that are missing or cannot be read are left to the check of the repository.
bool has_decoupled_step(const ModelConfig& ensemble, const ConfigPath& path,
                        const ModelReaders& readers) {
  const fs::path root = (path.folder / "..").lexically_normal();
  const std::vector<std::string> models = subfolders_of(root);
  std::set<std::string> seen;
  std::vector<ModelConfig::Step> steps = ensemble.steps.value();
  while (!steps.empty()) {
    const std::string name = steps.back().model.text;
    steps.pop_back();
    if (!std::ranges::binary_search(models, name) || !seen.insert(name).second) continue;
    const fs::path file = ConfigPath{root / name, path.variant}.file();
    if (!is_file(file)) continue;
    Findings faults;
    Model model;
    if (!faults.attempt([&] { model = readers.config(open_input(file).bytes(), faults); }))
      continue;
    if (model.config->is_decoupled) return true;
    if (const auto& inner = model.config->steps)
      steps.insert(steps.end(), inner->begin(), inner->end());
  }
  return false;
}

// A signature may lack a dtype only where the backend may supply it.
void require_dtypes(const ModelConfig& config) {
  Findings ignored;
  const Backend* const backend = find_backend(config, {}, ignored);
  if (backend == nullptr || backend->fills == Backend::Fills::kAnything ||
      backend->fills == Backend::Fills::kUnknown)
    return;
  for (const auto* const side : {&config.inputs, &config.outputs}) {
    for (const ModelConfig::Port& port : *side) {
      if (port.dtype) continue;
      refuse(Rule::kMissingField, port.dtype_place, quote(port.name.text) + " has no data_type",
             "add one, such as TYPE_FP32");
    }
  }
}

}  // namespace

std::vector<std::string> subfolders_of(const fs::path& folder) {
  std::vector<std::string> names = list_folder(folder);
  std::erase_if(names, [&](const std::string& name) { return !is_folder(folder / name); });
  return names;
}

std::vector<int64_t> versions_in(const fs::path& folder) {
  std::vector<int64_t> versions;
  for (const std::string& name : subfolders_of(folder)) {
    const int64_t version = to_integer<int64_t>(name).value_or(-1);
    if (version >= 0 && name == std::to_string(version)) versions.push_back(version);
  }
  std::ranges::sort(versions);
  return versions;
}

std::string folder_name(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
}

ConfigPath ConfigPath::of_file(const fs::path& path) {
  const fs::path parent = path.has_parent_path() ? path.parent_path() : ".";
  if (path.filename() == kConfigFile || folder_name(parent) != kVariantsFolder) return {parent};
  return {(parent / "..").lexically_normal(), path.filename()};
}

bool ConfigPath::has_variant() const {
  return !variant.empty() && path_exists(folder / kVariantsFolder / variant);
}

fs::path ConfigPath::file() const {
  return has_variant() ? folder / kVariantsFolder / variant : folder / kConfigFile;
}

std::vector<std::string> variants_in(const fs::path& folder) {
  std::vector<std::string> names = list_folder(folder / kVariantsFolder);
  std::erase_if(names, [](const std::string& name) {
    return !name.ends_with(".pbtxt") || name.starts_with('.');
  });
  return names;
}

bool is_config_path(const fs::path& path) {
  if (!path.native().ends_with(".pbtxt")) return false;
  if (path.filename() == kConfigFile) return true;
  // Other programs have a folder of that name too.
  const ConfigPath config = ConfigPath::of_file(path);
  return !config.variant.empty() &&
         (path_exists(config.folder / kConfigFile) || !versions_in(config.folder).empty());
}

void complete_from_folder(Model& model, const fs::path& path, const ModelReaders& readers) {
  ModelConfig config = *model.config;
  require_dtypes(config);
  const ConfigPath place = ConfigPath::of_file(path);
  const fs::path& folder = place.folder;
  const bool is_pbtxt = path.extension() == ".pbtxt";
  const bool is_in_place = is_pbtxt && !versions_in(folder).empty();
  if (is_in_place && model.name.empty() && is_config_path(path)) model.name = folder_name(folder);
  if (is_pbtxt && config.steps && has_decoupled_step(config, place, readers))
    model.signatures[0].is_decoupled = true;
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
