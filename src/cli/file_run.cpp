#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/folders.h"
#include "base/glob.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/input_file.h"
#include "cli/model_checks.h"
#include "cli/other_files.h"
#include "cli/validation.h"
#include "formats/table.h"
#include "models/triton/layout.h"
#include "pipeline/foreign.h"
#include "pipeline/server_advice.h"

namespace tenvert {
namespace {

Hint search_help(const std::filesystem::path& folder) {
  const bool has_config = std::ranges::any_of(files_below(folder), [&](const std::string& name) {
    return name.ends_with(".pbtxt") && is_config_path(folder / name);
  });
  return has_config ? Hint(
                          "check Triton's configs with --model-repository, and add {} if the "
                          "weights are kept elsewhere",
                          Flag::kConfigOnly)
                    : Hint("a folder is searched for the usual extensions; add others with {}",
                           Flag::kInclude);
}

// The first error, or the first warning if that is what fails the file.
void add_to_first_fault(const Hint& advice, FileResult& result) {
  if (advice.empty()) return;
  Hint& help = std::ranges::min_element(result.findings, {}, [](const LocatedFinding& found) {
                 return found.finding.severity;
               })->finding.help;
  help = help.then(advice);
}

}  // namespace

bool Validation::is_checked(const FolderFile& file, const std::string& path) const {
  using enum FolderFile::Kind;
  if (file.kind != kCheckpoint && file.kind != kTensors) return false;
  if (!checking.signature && !checking.server) return true;
  // A model is no request.
  const Schema* const schema = format_of_path(file.name).schema;
  const bool is_model =
      file.kind != kTensors || file.name.ends_with(".bin") ||
      is_named_like_saved_model(file.name) || schema == find_schema("pickle") ||
      (schema != nullptr && schema->is_checkpoint && schema->file->write == nullptr);
  std::error_code ignored;
  return !is_model &&
         !(checking.signature && std::filesystem::equivalent(path, *checking.signature, ignored));
}

// One run of `validate` over files and folders.
class Validation::FileRun {
 public:
  FileRun(const Validation& validation, Report& report)
      : validation_(validation),
        report_(report),
        checks_(validation.checking.parse(ignored_)),
        options_(validation.reading.parse(validation.files)),
        filter_(validation.selected(false), validation.exclude),
        others_(report, !validation.fails_with),
        unmatched_(validation.include.begin(), validation.include.end()) {
    checks_.apply_to(options_);
  }

  void run() {
    std::vector<Found> paths;
    for (const std::string& operand : validation_.files) {
      find_files(operand, paths);
      // Archives stay unpacked until their members are checked, so they should not pile up.
      if (without_compression(operand).ends_with(".tar") || operand.ends_with(".tgz"))
        check_with_members(std::exchange(paths, {}));
    }
    check_with_members(paths);
    if (!unmatched_.empty())
      throw UsageError("--include " + quote(*unmatched_.begin()) + " matches no file",
                       "it is held against the names and paths of the files in folders");
    others_.finish();
    // A --range that matched nothing is a mistake only if some file could be read in full.
    if (was_any_read_) checks_.values.require_matches();
    if (was_any_read_ || report_.size() == 0) filter_.require_matches();
  }

 private:
  struct Found {
    std::string path;
    std::optional<Finding> fault;
    Texts skipped;  // the first file of a folder accounts for these
  };
  struct Checked {
    FileResult result;
    bool is_other = false;  // the file is JSON, but no request
    std::optional<UsageError> failure;
  };

  bool is_included(const std::string& name, const std::string& path) {
    bool matches = false;
    for (const std::string& glob : validation_.include) {
      if (!matches_glob(glob, std::filesystem::path(path).filename()) &&
          !matches_glob(glob, name) && !matches_glob(glob, path))
        continue;
      matches = true;
      unmatched_.erase(glob);
    }
    return matches;
  }

  // A folder without a file to check stands for itself, and so is reported like a missing file.
  void find_files(const std::string& operand, std::vector<Found>& found) {
    const size_t first = found.size();
    Texts skipped;
    const bool is_searched = is_folder(operand);
    bool has_excluded = false;
    const std::string top = is_searched ? (std::filesystem::path(operand) / "").string() : "";
    for (FolderFile& file :
         is_searched ? survey_folder(operand, options_) : std::vector<FolderFile>()) {
      const std::string path = top + file.name;
      if (file.fault && file.fault->rule == Rule::kAmbiguousFormat) file.fault.reset();
      const bool is_wanted = is_included(file.name, path) || validation_.is_checked(file, path);
      const bool is_taken = is_wanted && validation_.takes(path);
      has_excluded = has_excluded || is_wanted != is_taken;
      if (is_taken) {
        found.push_back({path, std::move(file.fault)});
      } else if (file.kind != FolderFile::Kind::kShard) {
        skipped.push_back(path);
      }
    }
    if (found.size() == first &&
        (is_searched ? has_excluded : path_exists(operand) && !validation_.takes(operand)))
      return report_.skip(is_searched ? skipped.size() : 1);
    if (found.size() == first) found.push_back({operand});
    found[first].skipped = std::move(skipped);
  }

  // An archive's members are known only once it is read.
  void check_with_members(std::span<const Found> paths) {
    for (const InputFile& archive : check_all(paths)) {
      std::vector<Found> members;
      find_files(archive.path() + "/", members);
      check_all(members);
    }
  }

  // Returns the archives among the files, unchecked.
  std::vector<InputFile> check_all(std::span<const Found> paths) {
    std::vector<InputFile> archives;
    // Small files go in batches, so that threads seldom wait for their turn to print.
    const Chunks batches = {paths.size(), std::clamp<size_t>(paths.size() / 64, 1, 64)};
    parallel_ordered(batches.count(), [&](size_t batch, Scratch&) -> OrderedStep {
      std::vector<Checked> results;
      std::vector<InputFile> met;
      for (const Found& found : paths.subspan(batches.first(batch), batches.length(batch))) {
        InputFile file(found.path, options_, ignored_);
        if (file.is_archive() && file.usable()) {
          met.push_back(std::move(file));
        } else {
          results.push_back(check(file, found));
          results.back().result.skipped = found.skipped;
        }
      }
      return [&, results = std::move(results), met = std::move(met)] {
        for (const Checked& checked : results) add(checked);
        archives.insert(archives.end(), met.begin(), met.end());
      };
    });
    return archives;
  }

  void add(const Checked& checked) {
    const FileResult& result = checked.result;
    was_any_read_ = was_any_read_ || (result.valid && !result.is_skipped) ||
                    (validation_.fails_with && result.failure.empty());
    others_.add(validation_.apply_fails_with(result), validation_.from_base(result.file),
                checked.is_other);
    if (checked.failure) print_usage_error(*checked.failure);
  }

  Checked check(InputFile& file, const Found& found) const {
    const bool strict = validation_.checking.strict;
    if (auto config = check_if_config(file, options_, ignored_, strict)) {
      // A config is no request, so it cannot pass the checks for requests.
      config->is_skipped = config->valid && validation_.checks_requests();
      return {std::move(*config)};
    }
    if (file.size() == 0 && file.usable() && is_folder(found.path)) {
      file.attempt([&] { name_foreign_content(found.path); });
      if (file.usable()) {
        file.fail(UsageError("there is no file to check in " + quote(found.path),
                             search_help(found.path)));
      }
      return {file.result(strict), false, file.failure()};
    }
    if (found.fault) file.findings.add(*found.fault);
    const bool filters = !validation_.select.empty() || !validation_.exclude.empty();
    const TensorFilter* const filter = filters ? &filter_ : nullptr;
    bool was_read = false;
    file.attempt(
        [&] { was_read = validate(file.source, file.size(), checks_, file.findings, filter); });

    const ServerTrial passes = [&](const Source& source, size_t file_size,
                                   const Checks& with_server, Findings& findings) {
      return validate(source, file_size, with_server, findings, filter) && findings.passes(strict);
    };
    const Hint advice =
        file.status(strict) == Exit::kInvalid && !found.fault
            ? server_advice(file.input(), file.source, options_, checks_, ignored_, passes)
            : Hint();
    // A model's metadata is no request either.
    const bool is_other =
        advice.empty() &&
        (file.source.is_other_json || (file.source.read_model && !file.source.json.empty())) &&
        file.findings.all().size() == 1 && file.findings.has(Rule::kUnknownFormat);
    FileResult result = file.result(strict);
    add_to_first_fault(advice, result);
    result.is_skipped = result.valid && !was_read && (file.findings.has_ignored_error() || filters);
    return {std::move(result), is_other, file.failure()};
  }

  const Validation& validation_;
  Report& report_;
  const EnumSet<Rule> ignored_ = validation_.ignored();
  const Checks checks_;
  ReadOptions options_;
  const TensorFilter filter_;
  OtherFiles others_;
  std::set<std::string> unmatched_;  // of the --include options
  bool was_any_read_ = false;
};

void Validation::check_files(Report& report) const { FileRun(*this, report).run(); }

}  // namespace tenvert
