#include "cli/input_file.h"

#include "base/folders.h"
#include "base/text.h"
#include "cli/console.h"
#include "formats/table.h"
#include "pipeline/models.h"

namespace tenvert {

InputFile::InputFile(const std::string& path, const ReadOptions& options, EnumSet<Rule> ignored)
    : findings(ignored), input_(std::make_shared<Input>(Input{path})) {
  attempt([&] {
    std::optional<std::string> model_file;
    try {
      *input_ = open_input(path);
    } catch (const UsageError&) {
      // A folder is told only now, since asking first would cost every file a system call.
      if (path == "-" || !is_folder(path)) throw;
      if (options.models) model_file = find_model_file(path);
      if (model_file) *input_ = open_input(*model_file);
    }
    source = identify(*input_, options, findings);
    // A model's folder stands for its signature, and not for its weights.
    if (model_file && source.model) source.read = nullptr;
  });
}

InputFile::InputFile(const std::string& path) : input_(std::make_shared<Input>(Input{path})) {
  attempt([&] { *input_ = open_input(path); });
}

void InputFile::attempt(const std::function<void()>& step) {
  try {
    if (!failure_) findings.attempt(step);
  } catch (const UsageError& failure) {
    failure_ = failure;
  } catch (const std::bad_alloc&) {
    failure_ = UsageError(std::string(out_of_memory().what()) + " on " + quote(path()),
                          out_of_memory().help());
  }
}

void InputFile::attempt_if_usable(const std::function<void()>& step) {
  if (usable()) attempt(step);
}

FileResult InputFile::result(bool strict) const {
  return {path(), source.model ? std::string(source.model->format) : name_of(source.format),
          locate(findings, *input_), status(strict) == Exit::kDone,
          failure_ ? failure_->what() : ""};
}

Exit InputFile::status(bool strict) const {
  if (failure_) return Exit::kTrouble;
  return findings.passes(strict) ? Exit::kDone : Exit::kInvalid;
}

void InputFile::print_trouble() const {
  if (failure_) print_usage_error(*failure_);
}

void InputFile::print_all() const {
  print_findings(result());
  print_trouble();
}

}  // namespace tenvert
