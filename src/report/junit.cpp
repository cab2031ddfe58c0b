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

std::string render_outcome(const Verdict& verdict) {
  if (!verdict.failure.empty())
    return fmt::format("<error message=\"{}\"/>", as_xml(printable(verdict.failure)));
  if (verdict.findings.empty()) return "";
  const std::string details = as_xml(render_findings(verdict, {}));
  if (verdict.valid) return fmt::format("<system-out>{}</system-out>", details);
  const Located& worst = *std::ranges::min_element(
      verdict.findings, {}, [](const Located& located) { return located.finding.severity; });
  return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", worst.rule(),
                     as_xml(printable(worst.full_message())), details);
}

}  // namespace

std::string render_junit(const Outcome& outcome, const Style& /*style*/) {
  const std::vector<Verdict>& verdicts = outcome.verdicts;
  const auto checked = std::ranges::count(verdicts, "", &Verdict::failure);
  const std::string totals = fmt::format(
      R"(name="tenvert" tests="{}" failures="{}" errors="{}")", verdicts.size(),
      checked - std::ranges::count_if(verdicts, &Verdict::valid), std::ssize(verdicts) - checked);
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n", totals);
  for (const Verdict& verdict : verdicts) {
    xml += fmt::format(
        "    <testcase classname=\"tenvert.validate\" name=\"{0}\" file=\"{0}\">{1}</testcase>\n",
        as_xml(printable(verdict.file)), render_outcome(verdict));
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace tenvert
