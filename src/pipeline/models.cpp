#include "pipeline/models.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/folders.h"
#include "base/text.h"
#include "formats/table.h"
#include "models/triton/config.h"
#include "pipeline/source.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> model_file_in(const fs::path& folder) {
  // Triton keeps a SavedModel in a folder of its own.
  for (const fs::path& place : {folder, folder / "model.savedmodel"}) {
    for (const Schema* row : all_rows()) {
      if (!row->model || row->model->file_name.empty()) continue;
      fs::path file = place / row->model->file_name;
      // An empty config leaves everything to the model.
      if (is_file(file) && (file.filename() != kConfigFile || !open_input(file).bytes().empty()))
        return file;
    }
  }
  return std::nullopt;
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

}  // namespace

ModelReaders model_readers() {
  return {(*std::ranges::find(all_rows(), "triton-config", &Schema::name))->model->read,
          read_model_file};
}

void open_model(const Schema& schema, const Input& input, Source& source,
                std::function<Model(Findings&)> read) {
  if (schema.model && schema.model->file_name == kConfigFile) source.read_config = read;
  source.read_model = [&schema, &input, read = std::move(read)](Findings& findings) {
    Model model = read(findings);
    if (model.config) complete_from_folder(model, input.path, model_readers());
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

std::optional<std::string> find_model_file(const std::string& folder) {
  if (auto file = model_file_in(folder)) return file;
  std::optional<std::pair<uint64_t, std::string>> latest;
  for (const std::string& name : list_folder(folder)) {
    const auto version = to_integer<uint64_t>(name);
    const auto file = version ? model_file_in(fs::path(folder) / name) : std::nullopt;
    if (version && file) latest = std::max(latest, std::optional(std::pair(*version, *file)));
  }
  return latest ? std::optional(latest->second) : std::nullopt;
}

std::optional<std::string> find_signature_file(const std::string& folder) {
  auto wrapped = find_model_file(folder);
  fs::path file = fs::path(folder) / "MLmodel";
  if (!is_file(file)) return wrapped;
  if (!wrapped) return file;
  if (fs::path(*wrapped).filename() == kConfigFile) return wrapped;
  Findings faults;
  faults.attempt([&] { read_model_file(file); });
  return faults.has(Rule::kMissingField) ? *wrapped : file.string();
}

}  // namespace tenvert
