// What `validate` and `check` share.
#pragma once

#include <filesystem>
#include <set>
#include "base/usage_error.h"
#include "cli/shared_options.h"
#include "pipeline/folder_policy.h"
#include "report/validation.h"

namespace tenvert {
struct ReportOptions {
  Text name;
  bool json = false;

  void define(const Parser& parser);
};

// A mistake on one line of a project file. Its message starts with that place.
struct ProjectError : UsageError {
  ProjectError(const std::string& path, size_t at, const UsageError& cause);

  FileResult result() const { return {.file = file, .failure = what(), .failure_line = line}; }

  std::string file;
  size_t line;
};

// Prints each file's result as it arrives, and then the totals.
class Report {
 public:
  // A reader of the report must not take silence for success, so a UsageError from `work` goes into
  // the report too, under the name `subject`.
  static Exit make(const ReportOptions& options, const std::string& subject,
                   const std::function<void(Report&)>& work);

  void add(FileResult result);
  size_t size() const { return run_.results.size(); }
  // Throws UsageError unless there are more results than `count`.
  void require_results_since(size_t count) const;
  bool is_for_people() const { return format_.is_for_people; }
  void skip(size_t files) { run_.skipped += files; }

 private:
  explicit Report(const ReportFormat& format) : format_(format) {}

  const ReportFormat& format_;
  RunResult run_;
};

struct Validation {
  Texts files;
  CheckingOptions checking;
  Texts ignore, include, select, exclude;
  Text model_repository;
  bool config_only = false;
  ReadingOptions reading;
  // The folder of the project file, at which its globs start.
  std::filesystem::path base;
  // The rule that every file must break.
  std::optional<Rule> fails_with;

  // Declares the options, but not the operands.
  void define(const Parser& parser);
  EnumSet<Rule> ignored() const;
  // Whether there is any option that says what to check of a file.
  bool has_file_checks() const;
  // Whether any option asks for a check that only a file of tensors can pass.
  bool checks_requests() const;
  bool excludes(const std::string& file) const;
  // Whether `file` passes both --exclude and the --select options for files.
  bool takes(const std::string& file) const;
  // Records that these --select options have matched. `takes` does so for files.
  void note_matches(std::span<const std::string> selects) const;
  // Throws UsageError for a --select for files, or one for tensors, that has not matched.
  void require_matches(bool of_files) const;
  // The --select options that are for tensors, and every --exclude.
  Selection tensor_selection() const;
  // With `fails_with`, a file passes if it breaks that rule, and fails if it does not.
  FileResult apply_fails_with(FileResult result) const;
  // Throws UsageError.
  void run(Report& report) const;

 private:
  class FileRun;

  bool is_checked(const FolderFile& file, const std::string& path) const;
  Texts selected(bool of_files) const;
  std::string from_base(const std::string& file) const;
  void check_files(Report& report) const;

  mutable std::set<std::string> matched_selects_;
};

}  // namespace tenvert
