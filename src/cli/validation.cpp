#include "cli/validation.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/folders.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/file_filter.h"
#include "cli/model_checks.h"
#include "formats/table.h"

namespace tenvert {

void ReportOptions::define(const Parser& parser) {
  parser.heading("Report");
  parser.choice("--report", name, "REPORT", "text, json, github, sarif or junit");
  parser.json(json);
}

ProjectError::ProjectError(const std::string& path, size_t at, const UsageError& cause)
    : UsageError(fmt::format("{}:{}: {}", path, at, cause.what()), cause.help()),
      file(path),
      line(at) {}

Exit Report::make(const ReportOptions& options, const std::string& subject,
                  const std::function<void(Report&)>& work) {
  Report report(*std::ranges::find(all_report_formats(),
                                   options.json ? "json" : options.name.value_or("text"),
                                   &ReportFormat::name));

  try {
    work(report);
  } catch (const UsageError& failure) {
    if (report.format_.name == "text") throw;
    const auto* const mistake = dynamic_cast<const ProjectError*>(&failure);
    report.add(mistake != nullptr ? mistake->result()
                                  : FileResult{.file = subject, .failure = failure.what()});
    print(report.format_.ending(report.run_, {}));
    throw;
  }
  print(report.format_.ending(report.run_, output_style()));
  const RunResult& run = report.run_;
  report.require_results_since(0);
  if (run.checked() < run.results.size()) return Exit::kTrouble;
  return run.valid() == run.results.size() ? Exit::kDone : Exit::kInvalid;
}

void Report::require_results_since(size_t count) const {
  if (size() > count) return;
  throw UsageError("no file was checked",
                   Hint("there is none, or {}, {} or {} has left out every one", Flag::kIgnore,
                        Flag::kExclude, Flag::kSelect));
}

void Report::add(FileResult result) {
  print(format_.each(result, output_style()));
  skip(result.skipped.size() + (result.is_skipped ? 1 : 0));
  if (!result.is_skipped) run_.results.push_back(std::move(result));
}

void Validation::define(const Parser& parser) {
  checking.define(parser);
  parser.value("--ignore", ignore, "RULE", "Do not report this rule");
  parser.heading("Finding files");
  parser.value("--include", include, "GLOB", "Search folders for these names too");
  parser.value("--exclude", exclude, "GLOB", "Leave out the files and the tensors that match");
  parser.value("--select", select, "PATH", "Check only the tensors, or the files, that match");
  parser.value("--model-repository", model_repository, "DIR",
               "Check a Triton model repository, or one model's folder");
  parser.flag("--config-only", config_only, "Check a repository that has no weights in it");
  reading.define(parser);
}

EnumSet<Rule> Validation::ignored() const { return parse_rules(ignore); }

FileResult Validation::apply_fails_with(FileResult result) const {
  if (!fails_with || !result.failure.empty()) return result;
  const std::string_view id = info(*fails_with).id;
  result.is_skipped = false;
  result.valid = std::ranges::count(result.findings, id, &LocatedFinding::rule) > 0;
  if (result.valid) {
    result.findings.clear();
  } else {
    result.findings.push_back({{*fails_with,
                                Severity::kError,
                                {},
                                fmt::format("this file must fail with {}, and does not", id),
                                "restore its fault, or move it to a check without fails-with"}});
  }
  return result;
}

bool Validation::has_file_checks() const {
  return checking.server || checking.finite || checking.max_size || !checking.range.empty() ||
         !checking.expect.empty() || !include.empty();
}

bool Validation::checks_requests() const {
  return checking.signature || checking.finite || checking.max_size || !checking.range.empty() ||
         !checking.expect.empty();
}

std::string Validation::from_base(const std::string& file) const {
  return base.empty() ? file : std::filesystem::path(file).lexically_proximate(base).string();
}

// A --select is for files if it ends like a file's name, or in a slash.
Texts Validation::selected(bool of_files) const {
  Texts globs;
  std::ranges::copy_if(select, std::back_inserter(globs), [&](const std::string& glob) {
    return (format_of_path(glob).encoding || glob.ends_with('/')) == of_files;
  });
  return globs;
}

bool Validation::excludes(const std::string& file) const {
  return matches_file(exclude, from_base(file));
}

bool Validation::takes(const std::string& file) const {
  const Texts globs = selected(true);
  bool is_picked = globs.empty();
  for (const std::string& glob : globs) {
    if (!matches_file(glob, from_base(file))) continue;
    matched_selects_.insert(glob);
    is_picked = true;
  }
  return is_picked && !excludes(file);
}

void Validation::note_matches(std::span<const std::string> selects) const {
  matched_selects_.insert(selects.begin(), selects.end());
}

void Validation::require_matches(bool of_files) const {
  for (const std::string& glob : selected(of_files)) {
    if (matched_selects_.contains(glob)) continue;
    throw UsageError(
        fmt::format("--select {} matches no {}", quote(glob), of_files ? "file" : "tensor"),
        of_files ? "it is held against the paths of the files"
                 : "`tenvert inspect` lists the paths of a file");
  }
}

Selection Validation::tensor_selection() const {
  Selection selection(selected(false), exclude);
  selection.allow_unmatched();
  return selection;
}

void Validation::run(Report& report) const {
  if (files.empty() && (has_file_checks() || (checking.signature && model_repository))) {
    throw UsageError("there are options for requests, but no files to check", "name the files too");
  }
  if (config_only && !model_repository && std::ranges::any_of(files, is_folder))
    throw UsageError("--config-only is for a repository", "name it with --model-repository");
  if (model_repository) {
    for (const FileResult& model :
         check_model_repository(*model_repository, ignored(), config_only, checking.strict))
      takes(model.file) ? report.add(apply_fails_with(model)) : report.skip(1);
  }
  if (!files.empty()) check_files(report);
  require_matches(true);
}

}  // namespace tenvert
