#include "models/triton/repository.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/folders.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "models/triton/ensemble.h"
#include "models/triton/templates.h"

namespace tenvert {
namespace {

// The folder configs/ is a model's own, unless it has a config.pbtxt and so is a model itself.
bool has_config(const std::filesystem::path& folder) {
  const std::vector<std::string> variants = variants_in(folder);
  return path_exists(folder / kConfigFile) ||
         (!variants.empty() && std::ranges::count(variants, kConfigFile) == 0);
}

// A repository's models may have numbers for names too.
bool is_one_model(const std::filesystem::path& folder) {
  return has_config(folder) || std::ranges::any_of(versions_in(folder), [&](int64_t version) {
           const std::filesystem::path inner = folder / std::to_string(version);
           return !has_config(inner) && versions_in(inner).empty();
         });
}

class Repository {
 public:
  Repository(const std::filesystem::path& root, const RepositoryOptions& options)
      : root_(root), options_(options), names_(subfolders_of(root)) {}

  const std::vector<std::string>& names() const { return names_; }

  // Each config is checked once, however many ensembles use it.
  const ModelFolder& model(const ConfigPath& path) {
    const std::string name = folder_name(path.folder);
    // An ensemble's config.pbtxt may get other steps under each variant.
    const auto [entry, is_new] = models_.try_emplace({name, path.variant});
    ModelFolder& model = entry->second;
    if (!is_new) return model;
    model = check_model_folder(path, options_);
    if (!model.config || !model.config->steps) return model;
    loading_.insert(name);
    std::vector<const ModelConfig*> configs;
    for (const ModelConfig::Step& step : *model.config->steps) {
      const ModelConfig* const used = config_of(step, path.variant, model.findings);
      if (used != nullptr && used->is_decoupled) model.config->is_decoupled = true;
      configs.push_back(used);
    }
    loading_.erase(name);
    check_ensemble(*model.config, configs, model.findings);
    return model;
  }

  void check_each_config(const std::filesystem::path& folder, std::vector<ModelFolder>& results) {
    const std::vector<std::string> variants = variants_in(folder);
    if (variants.empty() || path_exists(folder / kConfigFile)) results.push_back(model({folder}));
    for (const std::string& variant : variants) results.push_back(model({folder, variant}));
  }

 private:
  const ModelConfig* config_of(const ModelConfig::Step& step, const std::string& variant,
                               Findings& findings) {
    constexpr size_t kDeepestEnsemble = 100;
    const std::string& name = step.model.text;
    const Place& place = step.model.place;
    if (name.empty() || has_template(name)) return nullptr;
    if (!std::ranges::binary_search(names_, name)) {
      const std::string message = "the repository has no model " + quote(name);
      if (options_.may_be_moved) {
        findings.warn(Rule::kBadModel, place, message,
                      "the step is checked only if its model lies beside this one");
      } else {
        findings.error(Rule::kBadModel, place, message, [&] {
          return suggest(name, std::vector<std::string_view>(names_.begin(), names_.end()),
                         "it has");
        });
      }
      return nullptr;
    }
    if (loading_.contains(name)) {
      findings.error(Rule::kBadModel, place, "the ensemble " + quote(name) + " contains itself",
                     "name another model");
      return nullptr;
    }
    if (loading_.size() > kDeepestEnsemble) {
      findings.error(Rule::kLimit, place,
                     fmt::format("ensembles are nested more than {} deep", kDeepestEnsemble));
      return nullptr;
    }
    const ModelFolder& used = model({root_ / name, variant});
    if (used.findings.has_errors() || !used.failure.empty()) {
      findings.error(Rule::kBadModel, place, "the step's model " + quote(name) + " does not load",
                     "mend " + quote(used.input.path) + " first");
    } else if (step.version != -1 && used.served_versions &&
               std::ranges::count(*used.served_versions, step.version) == 0) {
      // A version that is left out reads as 0. Triton's refusal of version 0 is only inferred.
      findings.add({Rule::kBadModel, step.version == 0 ? Severity::kWarning : Severity::kError,
                    step.version_place,
                    fmt::format("the step needs version {} of {}, which serves {}", step.version,
                                quote(name), fmt::join(*used.served_versions, ", ")),
                    "write model_version: -1 for the latest"});
    }
    return used.config ? &*used.config : nullptr;
  }

  const std::filesystem::path root_;
  const RepositoryOptions& options_;
  const std::vector<std::string> names_;
  std::map<std::pair<std::string, std::string>, ModelFolder> models_;
  std::set<std::string> loading_;
};

}  // namespace

std::vector<ModelFolder> check_repository(const std::filesystem::path& folder,
                                          const RepositoryOptions& options) {
  const std::string help =
      "a repository holds NAME/config.pbtxt and NAME/1/model.onnx, or the like";
  std::error_code error;
  const std::filesystem::directory_iterator opened(folder, error);
  if (error)
    throw UsageError::from_errno("cannot list " + quote(folder.string()), error.value(), help);
  std::vector<ModelFolder> models;
  if (is_one_model(folder)) {
    Repository((folder / "..").lexically_normal(), options).check_each_config(folder, models);
  } else {
    Repository repository(folder, options);
    for (const std::string& name : repository.names())
      repository.check_each_config(folder / name, models);
  }
  if (std::ranges::all_of(models, &ModelFolder::is_skipped)) {
    models = {{{folder}, Findings(options.ignored)}};
    models[0].findings.error(
        Rule::kBadModel, {},
        fmt::format("there is no {} in this folder", options.config_only ? "config" : "model"),
        help);
  }
  return models;
}

ModelFolder check_config_file(const std::filesystem::path& file, RepositoryOptions options) {
  const ConfigPath path = ConfigPath::of_file(file);
  options.config_only = true;
  options.may_be_moved = versions_in(path.folder).empty();
  ModelFolder model = Repository((path.folder / "..").lexically_normal(), options).model(path);
  model.input.path = file;
  return model;
}

}  // namespace tenvert
