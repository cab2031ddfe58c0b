#pragma once

#include <memory>

#include "base/usage_error.h"
#include "cli/command.h"
#include "pipeline/source.h"
#include "report/file_result.h"

namespace tenvert {

// One identified input file, with its findings or the reason why it could not be read.
class InputFile {
 public:
  enum class Wanted { kTensors, kModel, kEither };

  // A file that cannot be read is recorded, not thrown, so that the others are still handled.
  InputFile(const std::string& path, const ReadOptions& options, EnumSet<Rule> ignored = {},
            Wanted wanted = Wanted::kTensors);

  // A file whose bytes are taken as they are.
  explicit InputFile(const std::string& path);

  Findings findings;
  Source source;
  std::optional<Model> model;  // set if the file is a model and a model is wanted

  bool usable() const { return !failure_ && !findings.has_errors(); }
  // Runs `step` unless the file could not be read, and records its DataError or UsageError.
  void attempt(const std::function<void()>& step);
  // Like attempt(), but also skips `step` if the file has an error.
  void attempt_if_usable(const std::function<void()>& step);
  void fail(const UsageError& failure) { failure_ = failure; }
  bool is_archive() const { return archive_ != nullptr; }
  size_t size() const { return input_->bytes().size(); }
  const Input& input() const { return *input_; }
  const SharedBytes& content() const { return input_->content; }
  const std::string& path() const { return input_->path; }

  FileResult result(bool strict = false) const;
  Exit status(bool strict = false) const;
  const std::optional<UsageError>& failure() const { return failure_; }
  // These methods print to standard error.
  void print_trouble() const;
  void print_all() const;

 private:
  std::shared_ptr<Input> input_;  // never moves, since the source refers to it
  std::shared_ptr<const Mount> archive_;
  std::optional<UsageError> failure_;
};

}  // namespace tenvert
