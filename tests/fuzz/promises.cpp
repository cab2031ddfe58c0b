#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "fuzz/harnesses.h"
#include "report/validation.h"

namespace tenvert::fuzz {

void require(bool condition, std::string_view promise, std::string_view detail) {
  if (!condition) throw std::logic_error(fmt::format("broken promise: {}\n{}", promise, detail));
}

void require_harmless(Bytes report) {
  require(report.find('\x1b') == Bytes::npos && report.find("\n::") == Bytes::npos &&
              report.find("##[") == Bytes::npos,
          "a report passes on no command from a file", report);
}

void report_findings(Case& input, const Findings& findings, const Input& file) {
  const ReportFormat& format = all_report_formats()[input.choose(all_report_formats().size())];
  if (findings.all().empty()) return;
  const RunResult run = {{{"file", "format", locate(findings, file)}}};
  const std::string report = format.each(run.results[0], {}) + format.ending(run, {});
  if (format.name == "text") require_harmless(report);
  if (format.name == "json" || format.name == "sarif") require_json(report);
}

bool is_small(const Shape& shape) {
  double extent = 1;
  for (const int64_t size : shape) extent *= static_cast<double>(std::max<int64_t>(size, 1));
  return extent <= 2048;
}

bool is_small(const std::vector<Leaf>& tensors) {
  return std::ranges::all_of(tensors,
                             [](const Leaf& leaf) { return is_small(leaf.tensor.shape()); });
}

}  // namespace tenvert::fuzz
