#include <filesystem>
#include <set>

#include "base/text.h"
#include "cli/checks.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "formats/models.h"
#include "formats/raw/raw.h"
#include "formats/table.h"
#include "report/validation.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

bool is_worth_checking(const fs::path& path, const std::string& name, const Arguments& arguments) {
  const Format format = format_of_path(name);
  if (!format.encoding || (format.schema != nullptr && format.schema->file->read == nullptr))
    return false;
  if (format.schema == &kRaw && !arguments.dtype) return false;
  const auto is_model_name = [&](const ModelFormat* model) { return name == model->name_ending; };
  std::error_code ignored;
  return std::ranges::none_of(all_model_formats(), is_model_name) &&
         !(arguments.signature && fs::equivalent(path, *arguments.signature, ignored));
}

// Hidden files and folders, and models, are passed over.
void walk(const fs::path& folder, const Arguments& arguments, std::set<fs::path>& seen,
          std::vector<std::string>& paths) {
  // Links may lead in a circle.
  if (!seen.insert(fs::canonical(folder)).second) return;
  std::set<std::pair<bool, fs::path>> subfolders;  // links last
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code ignored;
    const std::string name = entry.path().filename();
    if (name.starts_with('.')) continue;
    if (entry.is_directory(ignored)) {
      subfolders.emplace(entry.is_symlink(ignored), entry.path());
    } else if (!entry.is_other(ignored) && is_worth_checking(entry.path(), name, arguments)) {
      paths.push_back(entry.path());
    }
  }
  for (const auto& subfolder : subfolders) walk(subfolder.second, arguments, seen, paths);
}

// A folder without a file to check stands for itself, and so is reported like a missing file.
std::vector<std::string> find_files(const Arguments& arguments) {
  std::vector<std::string> paths;
  for (const std::string& operand : arguments.operands) {
    std::error_code ignored;
    const size_t before = paths.size();
    std::set<fs::path> seen;
    if (fs::is_directory(operand, ignored)) walk(operand, arguments, seen, paths);
    std::sort(paths.begin() + static_cast<std::ptrdiff_t>(before), paths.end());
    if (paths.size() == before) paths.push_back(operand);
  }
  return paths;
}

Loaded check_file(const std::string& path, const ReadOptions& options, EnumSet<Rule> ignored,
                  const Checks& checks) {
  Loaded file(path, options, ignored);
  std::error_code ignored_error;
  if (file.status() == Exit::kTrouble && fs::is_directory(path, ignored_error)) {
    file.fail(Failure("there is no file to check in " + quote(path),
                      "a folder is searched for the extensions that `tenvert formats` lists"));
  }
  const Contents contents = std::move(file.reading.contents);
  checks.check_tensors(contents, file.findings);
  checks.check_size(
      contents, file.reading.format, [&] { return file.size(); }, file.findings);
  return file;
}

Exit validate_files(const Arguments& arguments, const ReportFormat& report) {
  const Checks checks(arguments);
  ReadOptions options = read_options(arguments);
  options.expected = checks.expected();
  options.plain_objects = false;
  EnumSet<Rule> ignored;
  for (const std::string& id : arguments.ignore) ignored.insert(parse_rule(id));

  const std::vector<std::string> paths = find_files(arguments);
  Exit status = Exit::kDone;
  std::vector<Verdict> verdicts(paths.size());
  // Small files go in batches, so that threads seldom wait for their turn to print.
  const Chunks batches = {paths.size(), std::clamp<size_t>(paths.size() / 64, 1, 64)};
  parallel_ordered(batches.count(), [&](size_t batch, Scratch&) -> OrderedStep {
    std::string text;
    std::vector<Loaded> unread;
    Exit worst = Exit::kDone;
    for (size_t i = batches.first(batch); i < batches.first(batch) + batches.length(batch); ++i) {
      Loaded file = check_file(paths[i], options, ignored, checks);
      verdicts[i] = file.verdict(arguments.strict);
      text += report.each(verdicts[i], output_style());
      worst = std::max(worst, file.status(arguments.strict));
      if (file.status() == Exit::kTrouble) unread.push_back(std::move(file));
    }
    return [&status, worst, text = std::move(text), unread = std::move(unread)] {
      print(text);
      std::ranges::for_each(unread, &Loaded::print_trouble);
      status = std::max(status, worst);
    };
  });
  print(report.ending(verdicts, output_style()));
  return status;
}

}  // namespace

Exit validate_command(const Arguments& arguments) {
  const ReportFormat& report = *std::ranges::find(
      all_report_formats(), arguments.json ? "json" : arguments.report, &ReportFormat::name);
  try {
    return validate_files(arguments, report);
  } catch (const Failure& failure) {
    // Whatever reads the report must not take silence for success.
    const Verdict verdict = {.file = arguments.signature.value_or(arguments.operands[0]),
                             .failure = failure.what()};
    if (report.name != "text") print(report.each(verdict, {}) + report.ending({&verdict, 1}, {}));
    throw;
  }
}

}  // namespace tenvert
