#pragma once

#include "base/input.h"
#include "findings/finding.h"
#include "report/style.h"

namespace tenvert {

class JsonWriter;

// A finding, with its offset turned into what a person needs to find it.
struct LocatedFinding {
  Finding finding;
  size_t line = 0;  // from 1; 0 in a binary file
  size_t column = 0;
  std::string excerpt;  // printable, and cut around the place
  size_t caret = 0;     // the columns before the place in the excerpt

  // The message with the count of repeats.
  std::string message() const;
  // The message with the path and the help too, for reports that have only one field for text.
  std::string full_message() const;
  std::string_view severity() const {
    return finding.severity == Severity::kError ? "error" : "warning";
  }
  std::string_view rule() const { return info(finding.rule).id; }
};

// All that reports say about one file. A result does not keep the file open.
struct FileResult {
  std::string file;
  std::string format;
  std::vector<LocatedFinding> findings;
  bool valid = false;
  std::string failure;      // why the file could not be read at all
  size_t failure_line = 0;  // from 1, if the cause is on one line
  // Nothing of the file was read, and the cause is ignored.
  bool is_skipped = false;
  std::vector<std::string> skipped;  // the unread files of this folder, or of the file's folder
};

// In the order of the file's text.
std::vector<LocatedFinding> locate(const Findings& findings, const Input& input);

std::string render_findings(const FileResult& result, const Style& style);
void write_skipped(JsonWriter& json, std::span<const std::string> files);
// The members "file", "format" and "findings", and "error" after a failure.
void write_result_members(JsonWriter& json, const FileResult& result);

}  // namespace tenvert
