#include "cli/validation.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/folders.h"
#include "base/glob.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/file_filter.h"
#include "cli/input_file.h"
#include "cli/model_checks.h"
#include "cli/other_files.h"
#include "formats/table.h"
#include "pipeline/server_advice.h"

namespace tenvert {
namespace {

// The first error, or the first warning if that is what fails the file.
void add_to_first_fault(const Hint& advice, FileResult& result) {
  if (advice.empty()) return;
  Hint& help = std::ranges::min_element(result.findings, {}, [](const LocatedFinding& found) {
                 return found.finding.severity;
               })->finding.help;
  help = help.then(advice);
}

}  // namespace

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
  if (run.results.empty())
    throw UsageError("no file was checked", Hint("{}, {} or {} has left out every one",
                                                 Flag::kIgnore, Flag::kExclude, Flag::kSelect));
  if (run.checked() < run.results.size()) return Exit::kTrouble;
  return run.valid() == run.results.size() ? Exit::kDone : Exit::kInvalid;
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

std::string Validation::from_base(const std::string& file) const {
  return base.empty() ? file : std::filesystem::path(file).lexically_proximate(base).string();
}

// A --select is for files if it ends like the name of one, or in a slash.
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
  return !excludes(file) && (globs.empty() || matches_file(globs, from_base(file)));
}

Selection Validation::tensor_selection() const {
  Selection selection(selected(false), exclude);
  selection.allow_unmatched();
  return selection;
}

struct Validation::Found {
  std::string path;
  bool is_model = false;
  std::optional<Finding> fault;
  Texts skipped;  // the first file of a folder accounts for these
};

bool Validation::is_checked(const FolderFile& file, const std::string& path) const {
  using enum FolderFile::Kind;
  if (file.kind != kCheckpoint && file.kind != kSavedModel && file.kind != kTensors) return false;
  if (!checking.signature && !checking.server) return true;
  // A model is no request.
  const Schema* const schema = format_of_path(file.name).schema;
  const bool is_model =
      file.kind != kTensors || file.name.ends_with(".bin") ||
      (schema != nullptr && schema->is_checkpoint && schema->file->write == nullptr);
  std::error_code ignored;
  return !is_model &&
         !(checking.signature && std::filesystem::equivalent(path, *checking.signature, ignored));
}

// A folder without a file to check stands for itself, and so is reported like a missing file.
std::vector<Validation::Found> Validation::find_files(const ReadOptions& options,
                                                      Report& report) const {
  std::vector<Found> found;
  std::set<std::string> unmatched(include.begin(), include.end());
  for (const std::string& operand : files) {
    const size_t first = found.size();
    Texts skipped;
    const bool is_searched = is_folder(operand);
    bool has_excluded = false;
    const std::string top = is_searched ? (std::filesystem::path(operand) / "").string() : "";
    for (FolderFile& file :
         is_searched ? survey_folder(operand, options) : std::vector<FolderFile>()) {
      const std::string path = top + file.name;
      bool is_included = false;
      for (const std::string& glob : include) {
        if (!matches_glob(glob, std::filesystem::path(path).filename()) &&
            !matches_glob(glob, file.name) && !matches_glob(glob, path))
          continue;
        is_included = true;
        unmatched.erase(glob);
      }
      if (file.fault && file.fault->rule == Rule::kAmbiguousFormat) file.fault.reset();
      const bool is_wanted = is_included || is_checked(file, path);
      has_excluded = has_excluded || (is_wanted && !takes(path));
      if (is_wanted && takes(path)) {
        found.push_back({path, file.kind == FolderFile::Kind::kSavedModel, std::move(file.fault)});
      } else if (file.kind != FolderFile::Kind::kShard) {
        skipped.push_back(path);
      }
    }
    if (found.size() == first &&
        (is_searched ? has_excluded : path_exists(operand) && !takes(operand))) {
      report.skip(is_searched ? skipped.size() : 1);
      continue;
    }
    if (found.size() == first) found.push_back({operand});
    found[first].skipped = std::move(skipped);
  }
  if (!unmatched.empty())
    throw UsageError("--include " + quote(*unmatched.begin()) + " matches no file",
                     "it is held against the names and paths of the files in folders");
  return found;
}

void Validation::check_files(Report& report) const {
  const EnumSet<Rule> unreported = ignored();
  const Checks checks = checking.parse(unreported);
  ReadOptions options = reading.parse(files);
  checks.apply_to(options);

  const std::vector<Found> paths = find_files(options, report);
  const TensorFilter filter(selected(false), exclude);
  const bool filters = !select.empty() || !exclude.empty();
  OtherFiles others(report, !fails_with);
  const ServerTrial passes = [&](const Source& source, size_t file_size, const Checks& with_server,
                                 Findings& findings) {
    return validate(source, file_size, with_server, findings, filters ? &filter : nullptr) &&
           findings.passes(checking.strict);
  };
  bool was_any_read = false;
  // Small files go in batches, so that threads seldom wait for their turn to print.
  const Chunks batches = {paths.size(), std::clamp<size_t>(paths.size() / 64, 1, 64)};
  parallel_ordered(batches.count(), [&](size_t batch, Scratch&) -> OrderedStep {
    std::vector<std::pair<FileResult, bool>> results;
    std::vector<UsageError> failures;
    for (size_t i = batches.first(batch); i < batches.first(batch) + batches.length(batch); ++i) {
      const Found& found = paths[i];
      InputFile file(found.path, options, unreported,
                     found.is_model ? InputFile::Wanted::kEither : InputFile::Wanted::kTensors);
      if (auto config = check_if_config(file, options, unreported, checking.strict)) {
        results.emplace_back(std::move(*config), false).first.skipped = found.skipped;
        continue;
      }
      if (file.size() == 0 && is_folder(found.path)) {
        file.fail(
            UsageError("there is no file to check in " + quote(found.path),
                       Hint("a folder is searched for the usual extensions; add others with {}",
                            Flag::kInclude)));
      }
      if (found.fault) file.findings.add(*found.fault);
      bool was_read = file.model.has_value();
      file.attempt([&] {
        was_read = validate(file.source, file.size(), checks, file.findings,
                            filters ? &filter : nullptr) ||
                   was_read;
      });
      if (file.model && !checks.values.empty()) {
        file.findings.error(
            Rule::kUnread, {},
            "tenvert does not read the weights of a SavedModel, so their values are not checked",
            "export them, as with numpy.savez, and check that file");
      }
      const Hint advice =
          file.status(checking.strict) == Exit::kInvalid && !found.fault
              ? server_advice(file.input(), file.source, options, checks, unreported, passes)
              : Hint();
      // A model's metadata is no request either.
      const bool is_other =
          advice.empty() &&
          (file.source.is_other_json || (file.source.read_model && !file.source.json.empty())) &&
          file.findings.all().size() == 1 && file.findings.has(Rule::kUnknownFormat);
      FileResult& result = results.emplace_back(file.result(checking.strict), is_other).first;
      add_to_first_fault(advice, result);
      result.is_skipped =
          result.valid && !was_read && (file.findings.has_ignored_error() || filters);
      result.skipped = found.skipped;
      if (const auto& failure = file.failure()) failures.push_back(*failure);
    }
    return [&, results = std::move(results), failures = std::move(failures)] {
      for (const auto& [result, is_other] : results) {
        was_any_read = was_any_read || (result.valid && !result.is_skipped) ||
                       (fails_with && result.failure.empty());
        others.add(apply_fails_with(result), from_base(result.file), is_other);
      }
      std::ranges::for_each(failures, print_usage_error);
    };
  });
  others.finish();
  // A --range that matched nothing is a mistake only if some file could be read in full.
  if (was_any_read) checks.values.require_matches();
  if (was_any_read || report.is_empty()) filter.require_matches();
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
      report.add(apply_fails_with(model));
  }
  if (!files.empty()) check_files(report);
}

}  // namespace tenvert
