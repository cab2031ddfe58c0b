#include "base/usage_error.h"
#include "cli/validation.h"

namespace tenvert {
namespace {

struct ValidateOptions {
  Validation validation;
  ReportOptions report;

  void define(const Parser& parser) {
    parser.operands(validation.files, "FILE", "Files, or folders to search; - is standard input",
                    Parser::Count::kAny);
    validation.define(parser);
    report.define(parser);
  }

  Exit run() const {
    if (validation.files.empty() && !validation.model_repository)
      throw UsageError("validate takes a file, found none", "as in: tenvert validate requests/");
    const std::string first =
        validation.files.empty() ? validation.model_repository.value_or("") : validation.files[0];
    return Report::make(report, validation.checking.signature.value_or(first),
                        std::bind_front(&Validation::run, &validation));
  }
};

}  // namespace

constexpr Command kValidateCommand = {
    "validate", "Check files, and report every fault",
    "tenvert validate requests/\n"
    "tenvert validate requests/ --signature models/ranker --server tf-serving\n"
    "tenvert validate embeddings.npy --expect 'float32[-1,3]' --finite\n",
    define_with<ValidateOptions>,
    "--signature --expect --server --finite --range --strict --ignore --from --report"};

}  // namespace tenvert
