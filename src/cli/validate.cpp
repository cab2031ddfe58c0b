#include "base/failure.h"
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
      throw Failure("FILE is required", "see tenvert validate --help");
    const std::string first =
        validation.files.empty() ? validation.model_repository.value_or("") : validation.files[0];
    return Report::make(report, validation.checking.signature.value_or(first),
                        std::bind_front(&Validation::run, &validation));
  }
};

}  // namespace

constexpr Command kValidateCommand = {
    "validate", "Check files, and report every fault",
    "  tenvert validate requests/*.json\n"
    "  tenvert validate requests/ --server triton --signature models/ranker --report github\n"
    "  tenvert validate batch.npy --expect 'float32[-1,224,224,3]' --finite --range 0..1\n"
    "  tenvert validate --model-repository triton/\n",
    define_with<ValidateOptions>};

}  // namespace tenvert
