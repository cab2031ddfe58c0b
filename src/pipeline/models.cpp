#include "pipeline/models.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "formats/table.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> model_file_in(const fs::path& folder) {
  // Triton keeps a SavedModel in a folder of its own.
  for (const fs::path& place : {folder, folder / "model.savedmodel"}) {
    for (const Schema* row : all_rows()) {
      if (!row->model || row->model->file_name.empty()) continue;
      std::error_code ignored;
      const fs::path file = place / row->model->file_name;
      if (fs::is_regular_file(file, ignored)) return file;
    }
  }
  return std::nullopt;
}

}  // namespace

void require_model_wanted(const Schema& schema, const ReadOptions& options) {
  if (options.models) return;
  refuse(Rule::kUnknownFormat, {},
         fmt::format("this is {}, not a file of tensors", schema.description),
         "show the model's inputs with `tenvert signature`, or check requests against it with "
         "--signature");
}

Model make_model(const Schema& schema, std::vector<Signature> signatures) {
  if (signatures.empty()) {
    refuse(Rule::kMissingField, {}, "the model has no signature",
           "export it again with a serving signature");
  }
  return {schema.name, std::move(signatures)};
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
