#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "report/validation.h"

namespace tenvert {
namespace {

std::string as_xml(const std::string& printable_text) {
  return absl::StrReplaceAll(printable_text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string render_outcome(const FileResult& result) {
  if (!result.failure.empty())
    return fmt::format("<error message=\"{}\"/>", as_xml(printable(result.failure)));
  if (result.findings.empty()) return "";
  const std::string details = as_xml(render_findings(result, {}));
  if (result.valid) return fmt::format("<system-out>{}</system-out>", details);
  const LocatedFinding& worst = *std::ranges::min_element(
      result.findings, {}, [](const LocatedFinding& located) { return located.finding.severity; });
  return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", worst.rule(),
                     as_xml(printable(worst.full_message())), details);
}

}  // namespace

std::string render_junit(const RunResult& run, const Style& /*style*/) {
  const std::vector<FileResult>& results = run.results;

  const std::string totals =
      fmt::format(R"(name="tenvert" tests="{}" failures="{}" errors="{}")", results.size(),
                  run.checked() - run.valid(), results.size() - run.checked());
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n", totals);
  for (const FileResult& result : results) {
    xml += fmt::format(
        "    <testcase classname=\"tenvert.validate\" name=\"{0}\" file=\"{0}\">{1}</testcase>\n",
        as_xml(printable(result.file)), render_outcome(result));
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace tenvert
