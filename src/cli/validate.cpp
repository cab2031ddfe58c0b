#include <filesystem>

#include "base/text.h"
#include "cli/console.h"
#include "cli/input_file.h"
#include "cli/shared_options.h"
#include "pipeline/folder_search.h"
#include "report/validation.h"

namespace tenvert {
namespace {

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

struct ValidateOptions {
  Texts operands;
  CheckingOptions checking;
  Texts ignore;
  Text report_name;
  bool json = false;
  ReadingOptions reading;

  void define(const Parser& parser) {
    parser.operands(operands, "FILE", "Files, or folders to search; - is standard input");
    checking.define(parser);
    parser.value("--ignore", ignore, "RULE", "Do not report this rule; repeatable");
    parser.choice("--report", report_name, "REPORT", "text, json, github, sarif or junit");
    parser.json(json);
    reading.define(parser);
  }

  // A folder without a file to check stands for itself, and so is reported like a missing file.
  Texts find_files(const ReadOptions& options) const {
    Texts paths;
    for (const std::string& operand : operands) {
      Texts found = is_folder(operand) ? search_folder(operand, options) : Texts();
      std::erase_if(found, [&](const std::string& path) {
        std::error_code ignored;
        return checking.signature &&
               std::filesystem::equivalent(path, *checking.signature, ignored);
      });
      if (found.empty()) found.push_back(operand);
      std::ranges::move(found, std::back_inserter(paths));
    }
    return paths;
  }

  Exit check_files(const ReportFormat& report) const {
    const Checks checks = checking.parse();
    ReadOptions options = reading.parse(operands);
    options.expected = checks.expectation();
    options.plain_objects = false;
    EnumSet<Rule> ignored;
    for (const std::string& id : ignore) ignored.insert(parse_rule(id));

    const Texts paths = find_files(options);
    Exit status = Exit::kDone;
    std::vector<Verdict> verdicts(paths.size());
    // Small files go in batches, so that threads seldom wait for their turn to print.
    const Chunks batches = {paths.size(), std::clamp<size_t>(paths.size() / 64, 1, 64)};
    parallel_ordered(batches.count(), [&](size_t batch, Scratch&) -> OrderedStep {
      std::string text;
      std::vector<Failure> failures;
      Exit worst = Exit::kDone;
      for (size_t i = batches.first(batch); i < batches.first(batch) + batches.length(batch); ++i) {
        InputFile file(paths[i], options, ignored);
        if (file.failure() && is_folder(paths[i])) {
          file.fail(
              Failure("there is no file to check in " + quote(paths[i]),
                      "a folder is searched for the extensions that `tenvert formats` lists"));
        }
        file.attempt([&] { validate(file.source, file.size(), options, checks, file.findings); });
        verdicts[i] = file.verdict(checking.strict);
        text += report.each(verdicts[i], output_style());
        worst = std::max(worst, file.status(checking.strict));
        if (const auto& failure = file.failure()) failures.push_back(*failure);
      }
      return [&status, worst, text = std::move(text), failures = std::move(failures)] {
        print(text);
        std::ranges::for_each(failures, print_failure);
        status = std::max(status, worst);
      };
    });
    print(report.ending(verdicts, output_style()));
    return status;
  }

  Exit run() const {
    const ReportFormat& report = *std::ranges::find(
        all_report_formats(), json ? "json" : report_name.value_or("text"), &ReportFormat::name);
    try {
      return check_files(report);
    } catch (const Failure& failure) {
      // Whatever reads the report must not take silence for success.
      const Verdict verdict = {.file = checking.signature.value_or(operands[0]),
                               .failure = failure.what()};
      if (report.name != "text") print(report.each(verdict, {}) + report.ending({&verdict, 1}, {}));
      throw;
    }
  }
};

}  // namespace

constexpr Command kValidateCommand = {
    "validate", "Check files, and report every fault",
    "  tenvert validate requests/*.json\n"
    "  tenvert validate requests/ --signature models/ranker --report github\n"
    "  tenvert validate batch.npy --expect 'float32[-1,224,224,3]'\n",
    define_with<ValidateOptions>};

}  // namespace tenvert
