#include "cli/model_checks.h"

#include "base/text.h"
#include "cli/model_file.h"
#include "models/triton/repository.h"
#include "pipeline/models.h"

namespace tenvert {

std::vector<FileResult> check_model_repository(const std::string& folder, EnumSet<Rule> ignored,
                                               bool strict) {
  std::vector<FileResult> results;
  for (const ModelFolder& model : check_repository(folder, model_readers(), ignored)) {
    results.push_back({model.input.path, "triton-config", locate(model.findings, model.input),
                       model.failure.empty() && model.findings.passes(strict), model.failure});
  }
  return results;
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
