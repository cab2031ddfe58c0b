#include "cli/validation.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/folders.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/input_file.h"
#include "cli/model_checks.h"
#include "pipeline/folder_search.h"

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
  if (run.checked() < run.results.size()) return Exit::kTrouble;
  return run.valid() == run.results.size() ? Exit::kDone : Exit::kInvalid;
}

void Report::add(FileResult result) {
  print(format_.each(result, output_style()));
  run_.results.push_back(std::move(result));
}

void Validation::define(const Parser& parser) {
  checking.define(parser);
  parser.value("--ignore", ignore, "RULE", "Do not report this rule");
  parser.heading("Finding files");
  parser.value("--include", include, "GLOB", "Search folders for these names too");
  parser.value("--model-repository", model_repository, "DIR",
               "Check a Triton model repository, or one model's folder");
  reading.define(parser);
}

EnumSet<Rule> Validation::ignored() const { return parse_rules(ignore); }

FileResult Validation::apply_fails_with(FileResult result) const {
  if (!fails_with || !result.failure.empty()) return result;
  const std::string_view id = info(*fails_with).id;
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

// A folder without a file to check stands for itself, and so is reported like a missing file.
Texts Validation::find_files(const ReadOptions& options, Report& report) const {
  Texts paths;
  for (const std::string& operand : files) {
    FoundFiles found = is_folder(operand) ? search_folder(operand, options, include) : FoundFiles();
    std::erase_if(found.paths, [&](const std::string& path) {
      std::error_code ignored;
      return checking.signature && std::filesystem::equivalent(path, *checking.signature, ignored);
    });
    report.pass_over(found.passed_over);
    if (found.paths.empty()) found.paths.push_back(operand);
    std::ranges::move(found.paths, std::back_inserter(paths));
  }
  return paths;
}

void Validation::check_files(Report& report) const {
  const EnumSet<Rule> unreported = ignored();
  const Checks checks = checking.parse(unreported);
  ReadOptions options = reading.parse(files);
  checks.apply_to(options);
  options.plain_objects = false;

  const Texts paths = find_files(options, report);
  bool was_any_read = false;
  // Small files go in batches, so that threads seldom wait for their turn to print.
  const Chunks batches = {paths.size(), std::clamp<size_t>(paths.size() / 64, 1, 64)};
  parallel_ordered(batches.count(), [&](size_t batch, Scratch&) -> OrderedStep {
    std::vector<FileResult> results;
    std::vector<UsageError> failures;
    for (size_t i = batches.first(batch); i < batches.first(batch) + batches.length(batch); ++i) {
      InputFile file(paths[i], options, unreported);
      if (file.size() == 0 && is_folder(paths[i])) {
        file.fail(
            UsageError("there is no file to check in " + quote(paths[i]),
                       "a folder is searched for the usual extensions; add others with --include"));
      }
      file.attempt([&] { validate(file.source, file.size(), options, checks, file.findings); });
      results.push_back(file.result(checking.strict));
      if (const auto& failure = file.failure()) failures.push_back(*failure);
    }
    return [&, results = std::move(results), failures = std::move(failures)] {
      for (const FileResult& result : results) {
        was_any_read = was_any_read || result.valid || (fails_with && result.failure.empty());
        report.add(apply_fails_with(result));
      }
      std::ranges::for_each(failures, print_usage_error);
    };
  });
  // A --range that matched nothing is a mistake only if some file could be read in full.
  if (was_any_read) checks.values.require_matches();
}

void Validation::run(Report& report) const {
  const bool has_file_options = checking.server || checking.finite || checking.max_size ||
                                !checking.range.empty() || !checking.expect.empty() ||
                                !include.empty();
  if (files.empty() && (has_file_options || (checking.signature && model_repository))) {
    throw UsageError("there are options for requests, but no files to check", "name the files too");
  }
  if (model_repository) {
    for (const FileResult& model :
         check_model_repository(*model_repository, ignored(), checking.strict))
      report.add(apply_fails_with(model));
  }
  if (!files.empty()) check_files(report);
}

}  // namespace tenvert
