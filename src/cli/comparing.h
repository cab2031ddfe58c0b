// What `diff` and a check's `golden` share.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "cli/input_file.h"
#include "ops/compare/comparison.h"
#include "ops/edit/rename.h"
#include "ops/select.h"
#include "pipeline/diff.h"

namespace tenvert {

struct CriteriaOptions {
  double atol = NAN;  // NaN until the option is given
  double rtol = NAN;
  double min_cosine = NAN;
  double max_rel_l2 = NAN;
  bool ignore_dtype = false;

  void define(const Parser& parser);
  bool is_given() const;
  // Throws UsageError.
  Tolerance parse() const;
};

// How two inputs are to be compared.
struct ComparisonPlan {
  ReadOptions reading;
  Tolerance tolerance;
  Selection selection;
  Renames renames;
  EnumSet<Rule> ignored;
  Pairing pairing;
  bool dequantizes = false;
};

// Two files or folders, read and compared.
class FileComparison {
 public:
  FileComparison(const std::string& a, const std::string& b, ComparisonPlan plan);

  // The differences as `validate` would report them: each is a finding at its line in a file of A.
  // A file of B has a result only if that file has a fault or no counterpart.
  std::vector<FileResult> results(bool strict);

 private:
  ComparisonPlan plan_;  // owns the schema of the tensors below

 public:
  std::array<InputFile, 2> inputs;
  std::optional<Comparison> comparison;  // empty if an input is unusable
};

// Reports a file of one folder that the other folder lacks.
void report_unpaired(const std::string& other_folder, Findings& findings);

}  // namespace tenvert
