#include "models/triton/model_folder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/folders.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "models/triton/onnx_agreement.h"

namespace tenvert {
namespace {

struct Backend {
  std::string_view name;
  std::string_view platform;
  std::string_view file;
};

constexpr std::string_view kOnnxBackend = "onnxruntime";
// In the order in which Triton looks for their files.
constexpr auto kBackends = std::to_array<Backend>({
    {"tensorflow", "tensorflow_savedmodel", "model.savedmodel"},
    {"tensorflow", "tensorflow_graphdef", "model.graphdef"},
    {"tensorrt", "tensorrt_plan", "model.plan"},
    {kOnnxBackend, "onnxruntime_onnx", "model.onnx"},
    {"openvino", "", "model.xml"},
    {"pytorch", "pytorch_libtorch", "model.pt"},
    {"pytorch", "torch_aoti", "model.pt2"},
    {"python", "", "model.py"},
});

std::vector<std::string_view> backend_column(std::string_view Backend::*column) {
  std::vector<std::string_view> words;
  for (const Backend& backend : kBackends) {
    const std::string_view word = backend.*column;
    if (!word.empty() && std::ranges::count(words, word) == 0) words.push_back(word);
  }
  return words;
}

class FolderChecker {
 public:
  FolderChecker(const std::filesystem::path& folder, const ModelReaders& readers,
                ModelFolder& result)
      : folder_(folder),
        readers_(readers),
        name_(folder_name(folder)),
        result_(result),
        findings_(result.findings) {}

  void check() {
    const std::vector<int64_t> versions = versions_in(folder_);
    if (versions.empty()) {
      fault(
          {}, "the model has no version",
          fmt::format("make the folder {}/1{}; a version is a number without leading zeros", name_,
                      has("model.onnx") ? " and move model.onnx there" : ", even for an ensemble"));
    }
    // After a config that cannot be read, further findings would only be its consequences.
    if (!read_config()) return findings_.report_ignored_cause();
    ModelConfig& config = result_.config.value();
    for (const Finding& finding : config.faults) findings_.add(finding);
    if (!config.name.text.empty() && config.name.text != name_) {
      fault(config.name.place,
            fmt::format("the model is named {}, but its folder {}", quote(config.name.text),
                        quote(name_)),
            "make them equal, or remove the name");
    }
    for (const ModelConfig::PlacedText& file : config.label_files) {
      if (!has(file.text))
        fault(file.place, "there is no file " + quote(file.text), "put it beside config.pbtxt");
    }
    if (versions.empty()) return;
    choose_versions(config.versions, versions);
    if (config.steps || config.platform.text == "ensemble") return;
    if (const Backend* const backend = find_backend(config, versions[0])) {
      // Each version completes the config for itself, and a step gets the latest.
      const ModelConfig stated = config;
      for (const int64_t version : result_.served_versions)
        config = check_version(stated, *backend, version);
    }
  }

 private:
  bool has(const std::filesystem::path& file) const { return path_exists(folder_ / file); }

  void fault(Place place, std::string message, Hint help) {
    findings_.error(Rule::kBadModel, std::move(place), std::move(message), std::move(help));
  }

  bool read_config() {
    if (!has(kConfigFile)) {
      result_.config.emplace();
      if (const auto similar = similar_file(folder_ / kConfigFile)) {
        findings_.warn(Rule::kBadModel, {}, "Triton does not read " + quote(*similar),
                       "name it config.pbtxt");
      }
      return true;
    }
    result_.input.path = folder_ / kConfigFile;
    result_.input = open_input(result_.input.path);

    const size_t before = error_count();
    findings_.attempt([&] {
      ModelConfig config = *readers_.config(result_.input.bytes(), findings_).config;
      if (error_count() == before) result_.config = std::move(config);
    });
    return result_.config.has_value();
  }

  size_t error_count() const {
    return static_cast<size_t>(
        std::ranges::count(findings_.all(), Severity::kError, &Finding::severity));
  }

  void choose_versions(const ModelConfig::VersionPolicy& policy,
                       const std::vector<int64_t>& present) {
    result_.served_versions = policy.served(present);
    const std::string help = fmt::format("the folder has version {}", fmt::join(present, ", "));
    if (result_.served_versions.empty())
      return fault(policy.place, "the policy serves none of the versions", help);
    for (const int64_t version : policy.specific.value_or(present)) {
      if (std::ranges::binary_search(present, version)) continue;
      findings_.warn(Rule::kBadModel, policy.place,
                     fmt::format("there is no version {} to serve", version), help);
    }
  }

  // Null for a backend of the user's own, whose files may be any.
  const Backend* find_backend(const ModelConfig& config, int64_t first_version) {
    const std::string& backend = config.backend.text;
    const std::string& platform = config.platform.text;
    const auto first = [&](const auto& fits) -> const Backend* {
      const auto found = std::ranges::find_if(kBackends, [&](const Backend& row) {
        return (backend.empty() || row.name == backend) && fits(row);
      });
      return found == kBackends.end() ? nullptr : &*found;
    };
    const Backend* const any = first([](const Backend&) { return true; });
    if (any == nullptr) {
      const auto meant =
          backend == "onnx" ? kOnnxBackend : nearest(backend, backend_column(&Backend::name));
      if (meant) {
        findings_.warn(Rule::kBadModel, config.backend.place,
                       "Triton comes with no backend " + quote(backend),
                       "did you mean " + quote(*meant) + '?');
      }
      return nullptr;
    }
    if (!platform.empty()) {
      const Backend* const found =
          first([&](const Backend& row) { return row.platform == platform; });
      if (found != nullptr) return found;
      if (!backend.empty() && any->platform.empty()) {
        // With a framework's platform, the Python backend may run that framework's own file.
        const bool names_framework =
            platform.starts_with("tensorflow") || platform.starts_with("pytorch");
        return backend == "python" && names_framework ? nullptr : any;
      }
      fault(config.platform.place,
            fmt::format("{} has no platform {}",
                        backend.empty() ? "Triton" : "the backend " + backend, quote(platform)),
            backend.empty() ? suggest(platform, backend_column(&Backend::platform))
                            : "remove the platform, or write " + quote(any->platform));
      return nullptr;
    }
    const Backend* const found = first([&](const Backend& row) {
      return config.file.text.empty() ? has(fmt::format("{}/{}", first_version, row.file))
                                      : config.file.text == row.file;
    });
    if (found != nullptr) return found;
    // PyTorch also runs a model.py.
    if (backend == "pytorch" && has(fmt::format("{}/model.py", first_version))) return nullptr;
    if (!backend.empty()) return any;
    // Triton takes the backend from a folder's name of the form NAME.BACKEND.
    if (name_.find('.') == std::string::npos || !config.file.text.empty()) {
      fault({}, fmt::format("nothing says which backend runs version {}", first_version),
            fmt::format("state the backend in config.pbtxt, or name the file one of {}",
                        fmt::join(backend_column(&Backend::file), ", ")));
    }
    return nullptr;
  }

  ModelConfig check_version(ModelConfig config, const Backend& backend, int64_t version) {
    const bool is_stated = !config.file.text.empty();
    const std::string file =
        fmt::format("{}/{}", version, is_stated ? config.file.text : backend.file);
    if (!has(file)) {
      if (config.has_file_for_each_gpu) return config;
      const ModelConfig::PlacedText& cause =
          config.backend.text.empty() ? config.platform : config.backend;
      fault(is_stated ? config.file.place : cause.place, "there is no file " + quote(file),
            "put the model there, or name its file in default_model_filename");
    } else if (backend.name == kOnnxBackend) {
      Findings unreadable;
      unreadable.attempt([&] {
        const Model model = readers_.weights(folder_ / file);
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
  const ModelReaders& readers_;
  const std::string name_;
  ModelFolder& result_;
  Findings& findings_;
};

}  // namespace

ModelFolder check_model_folder(const std::filesystem::path& folder, const ModelReaders& readers,
                               EnumSet<Rule> ignored) {
  ModelFolder result = {{folder}, Findings(ignored)};
  try {
    FolderChecker(folder, readers, result).check();
  } catch (const UsageError& failure) {
    result.failure = failure.what();
  }
  return result;
}

}  // namespace tenvert
