#include "cli/input_file.h"

#include <utility>
#include "base/folders.h"
#include "base/text.h"
#include "cli/console.h"
#include "formats/table.h"
#include "pipeline/folder_policy.h"
#include "pipeline/models.h"

namespace tenvert {

InputFile::InputFile(const std::string& path, const ReadOptions& options, EnumSet<Rule> ignored,
                     Wanted wanted)
    : findings(ignored), input_(std::make_shared<Input>(Input{path})) {
  attempt([&] {
    bool is_signature_alone = false;
    const auto open_model_in_folder = [&] {
      const auto model_file = wanted == Wanted::kModel    ? find_signature_file(path)
                              : wanted == Wanted::kEither ? find_model_file(path)
                                                          : std::nullopt;
      const auto checkpoint =
          model_file && wanted == Wanted::kEither ? own_checkpoint(path, options) : std::nullopt;
      if (!model_file || checkpoint.value_or(*model_file) != *model_file) return false;
      *input_ = open_input(*model_file);
      is_signature_alone = !checkpoint;
      return true;
    };
    try {
      *input_ = open_input(path);
    } catch (const UsageError&) {
      // A folder is recognized only now, since asking first would cost every file a system call.
      if (path == "-") throw;
      if (is_folder(path)) {
        open_model_in_folder();
      } else if (const auto index = index_of_prefix(path)) {
        *input_ = open_input(*index);
      } else {
        throw;
      }
    }
    source = identify(*input_, options, findings);
    archive_ = input_->mount;
    if (archive_ && open_model_in_folder()) source = identify(*input_, options, findings);
    if (wanted == Wanted::kTensors || !source.read_model) return;
    const bool has_weights = source.format.schema != nullptr && source.format.schema->file;
    const Source::Read read = std::exchange(source.read, nullptr);
    try {
      model = source.read_model(findings);
    } catch (const DataError& fault) {
      // A model that was saved for its weights alone has no signature.
      if (!has_weights || is_signature_alone || wanted == Wanted::kModel ||
          fault.finding.rule != Rule::kMissingField)
        throw;
    }
    // A folder of versions stands for its signature, and not for its weights.
    if (has_weights && !is_signature_alone) source.read = read;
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
  return {path(), model ? std::string(model->format) : name_of(source.format),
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
