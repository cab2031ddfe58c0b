#include "models/triton/model_folder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/folders.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "models/triton/backend.h"
#include "models/triton/ensemble.h"
#include "models/triton/onnx_agreement.h"
#include "models/triton/templates.h"
#include "models/triton/warmup.h"

namespace tenvert {
namespace {

// Triton reads a version with stoll, which takes "2_old" for 2. Returns such folders by number.
std::map<int64_t, std::string> misread_versions(std::span<const std::string> folders,
                                                std::span<const int64_t> present) {
  std::map<int64_t, std::string> misread;
  for (const std::string& name : folders) {
    char* end = nullptr;
    const int64_t version = std::strtoll(name.c_str(), &end, 10);
    if (end != name.c_str() && !name.starts_with('0') &&
        !std::ranges::binary_search(present, version))
      misread.emplace(version, name);
  }
  return misread;
}

Hint or_config_only(const Hint& help) {
  return help.then({"if the weights are kept elsewhere, add {}", Flag::kConfigOnly});
}

class FolderChecker {
 public:
  FolderChecker(const ConfigPath& path, const RepositoryOptions& options, ModelFolder& result)
      : folder_(path.folder),
        config_file_(path.file()),
        options_(options),
        name_(folder_name(folder_)),
        subfolders_(subfolders_of(folder_)),
        versions_(versions_in(folder_)),
        result_(result),
        findings_(result.findings) {}

  void check() {
    if (versions_.empty() && name_.starts_with('.') && !path_exists(config_file_)) {
      // Git's own folders belong to a checkout, and not to what is served from it.
      result_.is_skipped = options_.config_only && name_.starts_with(".git");
      if (result_.is_skipped) return;
      return fault({}, "Triton takes a hidden folder for a model too, and cannot load this one",
                   "move it out of the repository");
    }
    if (versions_.empty() && !options_.config_only) {
      fault({}, "the model has no version",
            or_config_only(fmt::format(
                "make the folder {}/1{}; a version is a number without leading zeros", name_,
                has("model.onnx") ? " and move model.onnx there" : ", even for an ensemble")));
    }
    // After a config that cannot be read, further findings would only be its consequences.
    if (!read_config()) return findings_.report_ignored_cause();
    if (result_.is_skipped) return;
    ModelConfig& config = result_.config.value();
    for (const Finding& finding : config.faults) findings_.add(finding);
    check_name(config.name);
    for (const ModelConfig::NeededFile& file : config.needed_files) check_file(file);
    const Backend* const backend = choose_backend(config);
    check_for_backend(config, backend, findings_);
    const std::vector<int64_t> served = choose_versions(config);
    if (backend != nullptr && !backend->file.empty() && !options_.config_only) {
      // Each version completes the config for itself, and a step gets the latest.
      const ModelConfig stated = config;
      for (const int64_t version : served) config = check_version(stated, *backend, version);
    }
    check_warmups(config, findings_);
  }

 private:
  bool has(const std::filesystem::path& file) const { return path_exists(folder_ / file); }

  Severity of_surroundings() const {
    return options_.may_be_moved ? Severity::kWarning : Severity::kError;
  }

  void fault(Place place, std::string message, Hint help, Severity severity = Severity::kError) {
    findings_.add(
        {Rule::kBadModel, severity, std::move(place), std::move(message), std::move(help)});
  }

  std::optional<std::string> misplaced_config() const {
    for (const std::string& name : subfolders_of(folder_)) {
      if (has(std::filesystem::path(name) / kConfigFile)) return folder_ / name / kConfigFile;
    }
    return std::nullopt;
  }

  bool read_config() {
    if (!path_exists(config_file_)) {
      result_.config.emplace();
      if (const auto similar = similar_file(config_file_)) {
        findings_.warn(Rule::kBadModel, {}, "Triton does not read " + quote(*similar),
                       "name it config.pbtxt");
      } else if (const auto deeper = misplaced_config()) {
        fault({}, "Triton does not read " + quote(*deeper),
              "move it to the top of the model's folder",
              options_.config_only ? Severity::kError : Severity::kWarning);
      } else {
        result_.is_skipped = options_.config_only;
      }
      return true;
    }
    result_.input.path = config_file_;
    result_.input = open_input(result_.input.path);

    const size_t before = error_count();
    findings_.attempt([&] {
      ModelConfig config = *options_.readers.config(result_.input.bytes(), findings_).config;
      if (error_count() == before) result_.config = std::move(config);
    });
    return result_.config.has_value();
  }

  size_t error_count() const {
    return static_cast<size_t>(
        std::ranges::count(findings_.all(), Severity::kError, &Finding::severity));
  }

  void check_name(const ModelConfig::PlacedText& name) {
    if (name.text.empty() || name.text == name_ || has_template(name.text)) return;
    fault(name.place,
          fmt::format("the model is named {}, but its folder {}", quote(name.text), quote(name_)),
          "make them equal, or remove the name", of_surroundings());
  }

  void check_file(const ModelConfig::NeededFile& file) {
    const auto& [name, place] = file.path;
    if (has_template(name)) return;
    // Triton joins the folder and the name even if the name starts with a slash.
    const std::filesystem::path path = folder_ / std::filesystem::path(name).relative_path();
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (error) {
      return fault(place, "there is no file " + quote(name),
                   "put it at that path in the model's folder", of_surroundings());
    }
    if (static_cast<double>(size) >= file.least_size) return;
    if (options_.config_only && open_input(path).bytes().starts_with(kLfsPointer)) return;
    fault(place,
          fmt::format("{} has {}, but its data_type and dims need {:.0f}", quote(name),
                      counted(size, "byte"), file.least_size),
          Hint("write the raw values of one input, as `tenvert convert` does with {}",
               Option{Flag::kTo, "raw"}));
  }

  const Backend* choose_backend(const ModelConfig& config) {
    // Triton looks into the first folder by name, even if that is no version.
    const std::string first = subfolders_.empty() ? "" : subfolders_[0];
    const Backend* const backend =
        find_backend(config, first.empty() ? std::filesystem::path() : folder_ / first, findings_);
    const bool is_stated = !config.backend.text.empty() || !config.platform.text.empty();
    // Triton also takes the backend from a folder's name of the form NAME.BACKEND.
    const bool is_in_name = name_.find('.') != std::string::npos && config.file.text.empty();
    if (backend == nullptr && !is_stated && !is_in_name && !versions_.empty() &&
        !options_.config_only) {
      fault({},
            "nothing in the config or in the folder " + quote(first) +
                " says which backend runs the model",
            backend_help());
    }
    return backend;
  }

  // Returns the served versions that have a folder.
  std::vector<int64_t> choose_versions(const ModelConfig& config) {
    const ModelConfig::VersionPolicy& policy = config.versions;
    const auto misread = misread_versions(subfolders_, versions_);
    std::vector<int64_t> listed = versions_;
    for (const auto& entry : misread) listed.push_back(entry.first);
    std::ranges::sort(listed);
    std::vector<int64_t> served = policy.served(listed);
    const bool is_judged = !options_.config_only && !versions_.empty();
    result_.served_versions = is_judged ? served : policy.specific;
    if (is_judged) check_policy(policy, listed, served);
    std::erase_if(served, [&](int64_t version) {
      const auto found = misread.find(version);
      if (found == misread.end()) return false;
      // An ensemble reads nothing from its version, and one without weights may yet get it.
      const bool may_load = config.is_ensemble() || (options_.config_only && versions_.empty());
      fault({},
            fmt::format("Triton takes the folder {} for version {}, and looks for that in '{}'",
                        quote(found->second), version, version),
            "move the folder away, or give it a name that starts with no digit",
            may_load ? Severity::kWarning : Severity::kError);
      return true;
    });
    return served;
  }

  void check_policy(const ModelConfig::VersionPolicy& policy, const std::vector<int64_t>& listed,
                    std::span<const int64_t> served) {
    const std::string help = fmt::format("the folder has version {}", fmt::join(versions_, ", "));
    if (served.empty()) return fault(policy.place, "the policy serves none of the versions", help);
    for (const int64_t version : policy.specific.value_or(listed)) {
      if (std::ranges::binary_search(listed, version)) continue;
      findings_.warn(Rule::kBadModel, policy.place,
                     fmt::format("there is no version {} to serve", version), help);
    }
  }

  ModelConfig check_version(ModelConfig config, const Backend& backend, int64_t version) {
    const bool is_stated = !config.file.text.empty();
    const std::string file =
        fmt::format("{}/{}", version, is_stated ? config.file.text : backend.file);
    if (!has(file)) {
      if (config.has_file_for_each_gpu || has_template(file)) return config;
      const ModelConfig::PlacedText& cause =
          config.backend.text.empty() ? config.platform : config.backend;
      fault(is_stated ? config.file.place : cause.place, "there is no file " + quote(file),
            or_config_only("put the model there, or name its file in default_model_filename"));
    } else if (backend.name == kOnnxBackend) {
      Findings unreadable;
      unreadable.attempt([&] {
        const Model model = options_.readers.weights(folder_ / file);
        if (model.format != "onnx-model")
          refuse(Rule::kUnknownFormat, {}, "this is not an ONNX model", "export the model again");
        config.complete(model.signatures[0]);
        check_onnx_agreement(config, model.signatures[0], file, findings_);
      });
      findings_.merge(unreadable, file);
    }
    return config;
  }

  const std::filesystem::path& folder_;
  const std::filesystem::path config_file_;
  const RepositoryOptions& options_;
  const std::string name_;
  const std::vector<std::string> subfolders_;
  const std::vector<int64_t> versions_;
  ModelFolder& result_;
  Findings& findings_;
};

}  // namespace

ModelFolder check_model_folder(const ConfigPath& path, const RepositoryOptions& options) {
  ModelFolder result = {{path.folder}, Findings(options.ignored)};
  try {
    FolderChecker(path, options, result).check();
  } catch (const UsageError& failure) {
    result.failure = failure.what();
  }
  return result;
}

void check_lone_config(const ModelConfig& config, Findings& findings) {
  for (const Finding& finding : config.faults) findings.add(finding);
  check_for_backend(config, find_backend(config, {}, findings), findings);
  check_warmups(config, findings);
  if (config.steps)
    check_ensemble(config, std::vector<const ModelConfig*>(config.steps->size()), findings);
}

}  // namespace tenvert
