#pragma once

#include <span>

#include "report/file_result.h"

namespace tenvert {

struct RunResult {
  std::vector<FileResult> results;
  size_t skipped = 0;  // files of folders, and files whose fault is ignored

  // The files that could be read, and of those the valid ones.
  size_t checked() const;
  size_t valid() const;
};

// One way to report on many files: a part for each file as it is done, and an ending about all.
struct ReportFormat {
  std::string_view name;
  std::string (*each)(const FileResult&, const Style&);
  std::string (*ending)(const RunResult&, const Style&);
  bool is_for_people = false;  // if so, one finding may stand for many files
};

std::span<const ReportFormat> all_report_formats();

// A file as GitHub knows it: from the root of the checkout, in a workflow.
std::string repository_path(const std::string& file);

std::string render_github(const FileResult& result, const Style& style);
std::string render_sarif(const RunResult& run, const Style& style);
std::string render_junit(const RunResult& run, const Style& style);

}  // namespace tenvert
