#include "cli/model_checks.h"

#include "base/text.h"
#include "cli/model_file.h"
#include "models/triton/repository.h"
#include "pipeline/models.h"

namespace tenvert {
namespace {

FileResult result_of(const ModelFolder& model, bool strict) {
  return {.file = model.input.path,
          .format = "triton-config",
          .findings = locate(model.findings, model.input),
          .valid = model.failure.empty() && model.findings.passes(strict),
          .failure = model.failure,
          .is_skipped = model.is_skipped};
}

}  // namespace

std::vector<FileResult> check_model_repository(const std::string& folder, EnumSet<Rule> ignored,
                                               bool config_only, bool strict) {
  std::vector<FileResult> results;
  for (const ModelFolder& model : check_repository(folder, {model_readers(), ignored, config_only}))
    results.push_back(result_of(model, strict));
  return results;
}

std::optional<FileResult> check_if_config(const InputFile& file, const ReadOptions& options,
                                          EnumSet<Rule> ignored, bool strict) {
  if (file.failure()) return std::nullopt;
  const bool is_stated_otherwise = options.from.schema != nullptr || options.message;
  if (!is_stated_otherwise && is_config_path(file.path()))
    return result_of(check_config_file(file.path(), {model_readers(), ignored}), strict);
  if (!file.source.read_config) return std::nullopt;
  InputFile config = file;
  config.attempt([&] { config.model = config.source.read_config(config.findings); });
  if (config.model) {
    config.model->format = "triton-config";
    config.attempt_if_usable([&] { check_lone_config(*config.model->config, config.findings); });
  } else {
    config.findings.report_ignored_cause();
  }
  return config.result(strict);
}

Model read_old_model(const std::string& path, EnumSet<Rule> ignored) {
  const InputFile file = open_model_once(path, ignored);
  if (const auto& failure = file.failure()) throw UsageError(*failure);
  if (file.usable()) return file.model.value();
  file.print_all();
  throw UsageError("there is no signature in " + quote(path) + " to compare with");
}

FileResult check_against(const std::string& model, const std::string& old,
                         const Text& signature_name, EnumSet<Rule> ignored, bool strict) {
  const Model before = read_old_model(old, ignored);
  InputFile file = open_model_once(model, ignored);
  file.attempt_if_usable([&] {
    report_breaking(changes_since(before, file.model.value(), signature_name), file.findings);
  });
  return file.result(strict);
}

}  // namespace tenvert
