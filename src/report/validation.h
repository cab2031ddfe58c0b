#pragma once

#include <span>

#include "report/verdict.h"

namespace tenvert {

// One way to report on many files: a part for each as it is done, and an ending about them all.
struct ReportFormat {
  std::string_view name;
  std::string (*each)(const Verdict&, const Style&);
  std::string (*ending)(std::span<const Verdict>, const Style&);
};

std::span<const ReportFormat> all_report_formats();

std::string render_github(const Verdict& verdict, const Style& style);
std::string render_sarif(std::span<const Verdict> verdicts, const Style& style);
std::string render_junit(std::span<const Verdict> verdicts, const Style& style);

}  // namespace tenvert
