#include "report/validation.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/json/writer.h"

namespace tenvert {
namespace {

std::string render_totals(const RunResult& run, const Style& style) {
  const std::vector<FileResult>& results = run.results;
  const size_t valid = run.valid();
  const size_t checked = run.checked();
  return fmt::format("{} checked: {}, {}{}{}\n", counted(checked, "file"),
                     style.paint(valid == results.size() ? Color::kGreen : Color::kPlain,
                                 with_commas(valid) + " valid"),
                     style.paint(valid == checked ? Color::kPlain : Color::kRed,
                                 with_commas(checked - valid) + " invalid"),
                     checked == results.size()
                         ? ""
                         : fmt::format("; {} not read", with_commas(results.size() - checked)),
                     run.skipped == 0 ? "" : fmt::format("; {} skipped", with_commas(run.skipped)));
}

std::string render_json(const FileResult& result, const Style& /*style*/) {
  return report_line([&](JsonWriter& json) {
    write_result_members(json, result);
    result.is_skipped ? json.key("valid").null() : json.key("valid").boolean(result.valid);
  });
}

template <class Subject>
std::string render_nothing(const Subject& /*subject*/, const Style& /*style*/) {
  return {};
}

constexpr std::array kReportFormats = std::to_array<ReportFormat>({
    {"text", render_findings, render_totals, true},
    {"json", render_json, render_nothing},
    {"github", render_github, render_totals, true},
    {"sarif", render_nothing, render_sarif},
    {"junit", render_nothing, render_junit},
});

}  // namespace

size_t RunResult::checked() const {
  return static_cast<size_t>(std::ranges::count(results, "", &FileResult::failure));
}

size_t RunResult::valid() const {
  return static_cast<size_t>(std::ranges::count_if(results, &FileResult::valid));
}

std::span<const ReportFormat> all_report_formats() { return kReportFormats; }

}  // namespace tenvert
