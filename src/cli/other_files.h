#pragma once

#include <string>
#include <vector>

#include "cli/validation.h"

namespace tenvert {

// Passes results on to a report. If many files are JSON but no requests, as files of settings are,
// one finding stands for them all and suggests the --exclude options that skip them.
class OtherFiles {
 public:
  OtherFiles(Report& report, bool may_fold) : report_(report), may_fold_(may_fold) {}

  // `name` is the path that globs are matched against.
  void add(FileResult result, std::string name, bool is_other);
  void finish();

 private:
  Report& report_;
  const bool may_fold_;
  // Every result from the first non-request on, so that the report keeps its order.
  std::vector<FileResult> held_;
  std::vector<size_t> others_;  // positions in `held_`
  Texts other_names_;
  Texts wanted_names_;
};

}  // namespace tenvert
