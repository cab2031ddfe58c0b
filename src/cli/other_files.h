#pragma once

#include <string>
#include <vector>

#include "cli/validation.h"

namespace tenvert {

// Passes results on to a report. If many are of JSON that is no request at all, as settings are,
// one finding stands for those, and gives the --exclude options for them.
class OtherFiles {
 public:
  OtherFiles(Report& report, bool may_fold) : report_(report), may_fold_(may_fold) {}

  // `name` is what a glob is held against.
  void add(FileResult result, std::string name, bool is_other);
  void finish();

 private:
  Report& report_;
  const bool may_fold_;
  // All from the first such file on, so that their order stays.
  std::vector<FileResult> held_;
  std::vector<size_t> others_;  // positions in `held_`
  Texts other_names_;
  Texts wanted_names_;
};

}  // namespace tenvert
