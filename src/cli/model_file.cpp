#include "cli/model_file.h"

#include <tuple>
#include <vector>

#include "base/folders.h"
#include "base/text.h"
#include "formats/table.h"

namespace tenvert {
namespace {

EnumSet<Rule> ignorable(EnumSet<Rule> ignored) {
  constexpr EnumSet<Rule> kHarmless = {Rule::kUnknownField, Rule::kBreakingChange};
  return ignored - (ignored - kHarmless);
}

}  // namespace

InputFile open_model(const std::string& path, EnumSet<Rule> ignored) {
  InputFile file(path, {.verify = false}, ignorable(ignored), InputFile::Wanted::kModel);
  file.attempt_if_usable([&] {
    if (file.model) return;
    if (is_folder(file.path())) {
      throw UsageError(
          quote(path) + " is a folder with no model in it",
          "a model's folder holds saved_model.pb, config.pbtxt, model.onnx or MLmodel, or "
          "numbered versions that do");
    }
    refuse(
        Rule::kUnknownFormat, {}, "this is " + name_of(file.source.format) + ", not a model",
        "a model is a SavedModel, an ONNX or TFLite model, a Triton config, an MLmodel, a server's "
        "metadata or a signature report");
  });
  return file;
}

InputFile open_model_once(const std::string& path, EnumSet<Rule> ignored) {
  static std::vector<std::tuple<std::string, EnumSet<Rule>, InputFile>> opened;
  for (const auto& [known_path, known_ignored, file] : opened) {
    if (known_path == path && known_ignored == ignorable(ignored)) return file;
  }
  return std::get<InputFile>(
      opened.emplace_back(path, ignorable(ignored), open_model(path, ignored)));
}

}  // namespace tenvert
