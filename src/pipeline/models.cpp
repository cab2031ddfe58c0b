#include "pipeline/models.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/folders.h"
#include "base/text.h"
#include "document/model_config.h"
#include "formats/table.h"
#include "pipeline/source.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> model_file_in(const fs::path& folder) {
  // Triton keeps a SavedModel in a folder of its own.
  for (const fs::path& place : {folder, folder / "model.savedmodel"}) {
    for (const Schema* row : all_rows()) {
      if (!row->model || row->model->file_name.empty()) continue;
      std::error_code ignored;
      fs::path file = place / row->model->file_name;
      // An empty config leaves everything to the model.
      if (file.filename() == kConfigFile && fs::is_empty(file, ignored)) continue;
      if (fs::is_regular_file(file, ignored)) return file;
    }
  }
  return std::nullopt;
}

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

void complete_from_folder(Model& model, const fs::path& path) {
  ModelConfig config = *model.config;
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const bool is_in_place = path.extension() == ".pbtxt" && !versions_in(folder).empty();
  if (is_in_place && model.name.empty() && path.filename() == kConfigFile) {
    model.name = folder_name(folder);
  }
  const auto file = is_in_place && config.is_partial() ? served_file(config, folder) : std::nullopt;
  if (file) {
    try {
      const Model own = read_model_file(*file);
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

}  // namespace

void open_model(const Schema& schema, const Input& input, Source& source,
                std::function<Model(Findings&)> read) {
  source.read_model = [&schema, &input, read = std::move(read)](Findings& findings) {
    Model model = read(findings);
    if (model.config) complete_from_folder(model, input.path);
    if (model.signatures.empty()) {
      refuse(Rule::kMissingField, {}, "the model has no signature",
             "export it again with a serving signature");
    }
    model.format = schema.name;
    return model;
  };
  source.read = [&schema](Access, Findings& findings, const EntryVisitor&) {
    findings.error(Rule::kUnknownFormat, {},
                   fmt::format("this is {}, not a file of tensors", schema.description),
                   Hint("show the model's inputs with `tenvert signature`, or check requests "
                        "against it with {}",
                        Flag::kSignature));
  };
}

Model read_model_file(const fs::path& file) {
  // A large ONNX model is a folder of that name, and so is a SavedModel.
  const auto found = is_folder(file) ? model_file_in(file) : file.string();
  if (!found) refuse(Rule::kBadModel, {}, "the folder has no model in it");
  Input input = open_input(*found);
  Findings findings;
  const Source source = identify(input, {.verify = false}, findings);
  std::optional<Model> model;
  if (source.read_model) findings.attempt([&] { model = source.read_model(findings); });
  for (const Finding& finding : findings.all()) {
    if (finding.severity == Severity::kError)
      refuse(finding.rule, {}, finding.message, finding.help);
  }
  if (!model || model->config) {
    refuse(Rule::kUnknownFormat, {}, "this is not a model", "export the model again");
  }
  return std::move(*model);
}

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

std::optional<std::string> find_model_file(const std::string& folder) {
  if (auto file = model_file_in(folder)) return file;
  std::optional<std::pair<uint64_t, std::string>> latest;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const auto version = to_integer<uint64_t>(entry.path().filename().string());
    const auto file = version ? model_file_in(entry.path()) : std::nullopt;
    if (version && file) latest = std::max(latest, std::optional(std::pair(*version, *file)));
  }
  return latest ? std::optional(latest->second) : std::nullopt;
}

}  // namespace tenvert
