#include <filesystem>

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
void walk(const fs::path& folder, const Arguments& arguments, std::vector<std::string>& paths) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code ignored;
    const std::string name = entry.path().filename();
    if (name.starts_with('.')) continue;
    if (entry.is_directory(ignored)) {
      if (!entry.is_symlink(ignored)) walk(entry.path(), arguments, paths);
    } else if (!entry.is_other(ignored) && is_worth_checking(entry.path(), name, arguments)) {
      paths.push_back(entry.path());
    }
  }
}

// Returns whether every folder held a file.
bool find_files(const Arguments& arguments, std::vector<std::string>& paths) {
  bool all_found = true;
  for (const std::string& operand : arguments.operands) {
    std::error_code ignored;
    const size_t before = paths.size();
    fs::is_directory(operand, ignored) ? walk(operand, arguments, paths) : paths.push_back(operand);
    std::sort(paths.begin() + static_cast<std::ptrdiff_t>(before), paths.end());
    if (paths.size() > before) continue;
    all_found = false;
    print_failure(Failure("there is no file to check in " + quote(operand),
                          "a folder is searched for the extensions that `tenvert formats` lists"));
  }
  return all_found;
}

Loaded check_file(const std::string& path, const ReadOptions& options, EnumSet<Rule> ignored,
                  const Checks& checks) {
  Loaded file(path, options, ignored);
  const Contents contents = std::move(file.reading.contents);
  checks.check_tensors(contents, file.findings);
  checks.check_size(
      contents, file.reading.format, [&] { return file.size(); }, file.findings);
  return file;
}

}  // namespace

Exit validate_command(const Arguments& arguments) {
  const Checks checks(arguments);
  ReadOptions options = read_options(arguments);
  options.signature = checks.signature();
  options.plain_objects = false;
  EnumSet<Rule> ignored;
  for (const std::string& id : arguments.ignore) ignored.insert(parse_rule(id));
  const ReportFormat& report = *std::ranges::find(
      all_report_formats(), arguments.json ? "json" : arguments.report, &ReportFormat::name);

  std::vector<std::string> paths;
  Exit status = find_files(arguments, paths) ? Exit::kDone : Exit::kTrouble;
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

}  // namespace tenvert
