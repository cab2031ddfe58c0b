#include "models/triton/backend.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/folders.h"
#include "base/text.h"
#include "models/triton/templates.h"

namespace tenvert {
namespace {

using Fills = Backend::Fills;

constexpr std::string_view kTensorRtPlatform = "tensorrt_plan";
// The backends in the order in which Triton looks for their files.
constexpr auto kBackends = std::to_array<Backend>({
    {"tensorflow", "tensorflow_savedmodel", "model.savedmodel", Fills::kAnything},
    {"tensorflow", "tensorflow_graphdef", "model.graphdef"},
    {"tensorrt", kTensorRtPlatform, "model.plan", Fills::kAnything},
    {kOnnxBackend, "onnxruntime_onnx", "model.onnx", Fills::kWholeLists},
    {"openvino", "", "model.xml", Fills::kWholeLists},
    {"pytorch", "pytorch_libtorch", "model.pt", Fills::kNothing},
    {"pytorch", "libtorch", "model.pt", Fills::kNothing},
    {"pytorch", "torch_aoti", "model.pt2"},
    {"python", "", "model.py", Fills::kAnything},
    {"tensorrtllm"},
    {"vllm"},
    {"dali"},
    {"fil"},
});
constexpr Backend kEnsembleBackend = {"ensemble", "ensemble", "", Fills::kWholeLists};
constexpr Backend kCustomBackend = {"custom"};
// Python code that runs a framework's model.
constexpr Backend kPythonBased = {"python", "", "", Fills::kAnything};

std::vector<std::string_view> backend_column(std::string_view Backend::*column) {
  std::vector<std::string_view> words;
  for (const Backend& backend : kBackends) {
    const std::string_view word = backend.*column;
    if (!word.empty() && std::ranges::count(words, word) == 0) words.push_back(word);
  }
  return words;
}

void warn_if_misspelt(const ModelConfig::PlacedText& backend, Findings& findings) {
  const auto meant =
      backend.text == "onnx" ? kOnnxBackend : nearest(backend.text, backend_column(&Backend::name));
  if (!meant) return;
  findings.warn(Rule::kBadModel, backend.place,
                "Triton comes with no backend " + quote(backend.text),
                "did you mean " + quote(*meant) + '?');
}

void check_listed_ports(const std::vector<ModelConfig::Port>& ports, std::string_view side,
                        Fills fills, Findings& findings) {
  for (const ModelConfig::Port& port : ports) {
    const auto lacks = [&](const Place& place, std::string_view field, const Hint& help) {
      const bool is_certain = fills != Fills::kUnknown;
      findings.add({Rule::kMissingField, is_certain ? Severity::kError : Severity::kWarning, place,
                    fmt::format("{} {} has no {}{}", side, quote(port.name.text), field,
                                is_certain ? "" : ", which not every backend fills in"),
                    help});
    };
    if (!port.dtype) lacks(port.dtype_place, "data_type", "add one, such as TYPE_FP32");
    if (port.dims.empty()) lacks(port.dims_place, "dims", "for one value, write dims: [1]");
  }
}

}  // namespace

const Backend* find_backend(const ModelConfig& config, const std::filesystem::path& version,
                            Findings& findings) {
  if (config.is_ensemble()) return &kEnsembleBackend;
  const std::string& backend = config.backend.text;
  const std::string& platform = config.platform.text;
  if (has_template(backend) || has_template(platform)) return nullptr;
  const auto has = [&](std::string_view file) {
    return !version.empty() && path_exists(version / file);
  };
  const auto first = [&](const auto& fits) -> const Backend* {
    const auto found = std::ranges::find_if(kBackends, [&](const Backend& row) {
      return (backend.empty() || row.name == backend) && fits(row);
    });
    return found == kBackends.end() ? nullptr : &*found;
  };
  const Backend* const any = first([](const Backend&) { return true; });
  if (any == nullptr) {
    warn_if_misspelt(config.backend, findings);
    return &kCustomBackend;
  }
  if (!platform.empty()) {
    const Backend* const found =
        first([&](const Backend& row) { return row.platform == platform; });
    if (found != nullptr) return found;
    if (!backend.empty() && any->platform.empty()) {
      const bool names_framework =
          platform.starts_with("tensorflow") || platform.starts_with("pytorch");
      return backend == "python" && names_framework ? &kPythonBased : any;
    }
    findings.error(
        Rule::kBadModel, config.platform.place,
        fmt::format("{} has no platform {}", backend.empty() ? "Triton" : "the backend " + backend,
                    quote(platform)),
        backend.empty() ? suggest(platform, backend_column(&Backend::platform))
                        : "remove the platform, or write " + quote(any->platform));
    return nullptr;
  }
  const Backend* const found = first([&](const Backend& row) {
    return !row.file.empty() &&
           (config.file.text.empty() ? has(row.file) : config.file.text == row.file);
  });
  if (found != nullptr) return found;
  if (backend == "pytorch" && has("model.py")) return &kPythonBased;
  return backend.empty() ? nullptr : any;
}

Hint backend_help() {
  return fmt::format("state the backend in config.pbtxt, or name the file one of {}",
                     fmt::join(backend_column(&Backend::file), ", "));
}

void check_for_backend(const ModelConfig& config, const Backend* backend, Findings& findings) {
  const Fills fills = backend != nullptr ? backend->fills : Fills::kUnknown;
  if (fills != Fills::kAnything) {
    check_listed_ports(config.inputs, "input", fills, findings);
    check_listed_ports(config.outputs, "output", fills, findings);
  }
  if (backend == nullptr) return;
  if (fills == Fills::kNothing && config.is_partial()) {
    const std::string_view side = config.inputs.empty() ? "input" : "output";
    findings.error(
        Rule::kMissingField, (config.backend.text.empty() ? config.platform : config.backend).place,
        fmt::format("no {0} is listed, and the backend {1} derives none", side, backend->name),
        fmt::format("list each in config.pbtxt, as {} [ {{ name: ... data_type: ... dims: ... }} ]",
                    side));
  }
  if (backend->platform == kTensorRtPlatform || config.platform.text == kTensorRtPlatform) return;
  for (const ModelConfig::PlacedText& field : config.tensorrt_fields)
    findings.error(Rule::kBadModel, field.place, "only a TensorRT model may have " + field.text,
                   "remove it");
}

}  // namespace tenvert
