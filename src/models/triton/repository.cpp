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

namespace tenvert {
namespace {

bool has_config(const std::filesystem::path& folder) { return path_exists(folder / kConfigFile); }

// A repository's models may have numbers for names too.
bool is_one_model(const std::filesystem::path& folder) {
  return has_config(folder) || std::ranges::any_of(versions_in(folder), [&](int64_t version) {
           const std::filesystem::path inner = folder / std::to_string(version);
           return !has_config(inner) && versions_in(inner).empty();
         });
}

class Repository {
 public:
  Repository(const std::filesystem::path& root, const ModelReaders& readers, EnumSet<Rule> ignored)
      : root_(root), readers_(readers), ignored_(ignored) {
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator(root, unreadable)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with('.') && is_folder(entry.path())) names_.insert(name);
    }
  }

  const std::set<std::string>& names() const { return names_; }

  // Each model is checked once, however many ensembles use it.
  const ModelFolder& model(const std::string& name, const std::filesystem::path& folder) {
    if (const auto known = models_.find(name); known != models_.end()) return known->second;
    ModelFolder& model =
        models_.emplace(name, check_model_folder(folder, readers_, ignored_)).first->second;
    if (!model.config || !model.config->steps) return model;
    loading_.insert(name);
    std::vector<const ModelConfig*> configs;
    for (const ModelConfig::Step& step : *model.config->steps)
      configs.push_back(config_of(step, model.findings));
    loading_.erase(name);
    check_ensemble(*model.config, configs, model.findings);
    return model;
  }

 private:
  const ModelConfig* config_of(const ModelConfig::Step& step, Findings& findings) {
    constexpr size_t kDeepestEnsemble = 100;
    const std::string& name = step.model.text;
    const Place& place = step.model.place;
    if (name.empty()) return nullptr;
    if (!names_.contains(name)) {
      findings.error(Rule::kBadModel, place, "the repository has no model " + quote(name), [&] {
        return suggest(name, std::vector<std::string_view>(names_.begin(), names_.end()), "it has");
      });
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
    const ModelFolder& used = model(name, root_ / name);
    if (used.findings.has_errors() || !used.failure.empty()) {
      findings.error(Rule::kBadModel, place, "the step's model " + quote(name) + " does not load",
                     "mend " + quote(used.input.path) + " first");
    } else if (step.version != -1 && std::ranges::count(used.served_versions, step.version) == 0) {
      // A version that is left out reads as 0. That Triton refuses it is only inferred.
      findings.add({Rule::kBadModel, step.version == 0 ? Severity::kWarning : Severity::kError,
                    step.version_place,
                    fmt::format("the step needs version {} of {}, which serves {}", step.version,
                                quote(name), fmt::join(used.served_versions, ", ")),
                    "write model_version: -1 for the latest"});
    }
    return used.config ? &*used.config : nullptr;
  }

  const std::filesystem::path root_;
  const ModelReaders& readers_;
  const EnumSet<Rule> ignored_;
  std::set<std::string> names_;
  std::map<std::string, ModelFolder> models_;
  std::set<std::string> loading_;
};

}  // namespace

std::vector<ModelFolder> check_repository(const std::filesystem::path& folder,
                                          const ModelReaders& readers, EnumSet<Rule> ignored) {
  const std::string help =
      "a repository holds NAME/config.pbtxt and NAME/1/model.onnx, or the like";
  std::error_code error;
  const std::filesystem::directory_iterator opened(folder, error);
  if (error)
    throw UsageError::from_errno("cannot list " + quote(folder.string()), error.value(), help);
  if (is_one_model(folder)) {
    return {Repository((folder / "..").lexically_normal(), readers, ignored)
                .model(folder_name(folder), folder)};
  }
  Repository repository(folder, readers, ignored);
  std::vector<ModelFolder> models;
  for (const std::string& name : repository.names())
    models.push_back(repository.model(name, folder / name));
  if (models.empty()) {
    models.push_back({{folder}, Findings(ignored)});
    models[0].findings.error(Rule::kBadModel, {}, "there is no model in this folder", help);
  }
  return models;
}

}  // namespace tenvert
