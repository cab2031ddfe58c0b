#include "checks/signature_check.h"
#include "cli/console.h"
#include "cli/input_file.h"
#include "cli/shared_options.h"
#include "report/signatures.h"

namespace tenvert {
namespace {

struct SignatureOptions {
  Texts models;
  Text signature_name;
  bool json = false;

  void define(const Parser& parser) {
    parser.operands(models, "MODEL", "A SavedModel, ONNX, a Triton config or metadata");
    define_signature_name(parser, signature_name);
    parser.json(json);
  }

  Exit run() const {
    Exit status = Exit::kDone;
    for (const std::string& path : models) {
      InputFile file = open_model(path);
      std::vector<Signature> signatures;
      file.attempt_if_usable([&] {
        const Model& model = file.source.model.value();
        signatures = signature_name ? std::vector{choose_signature(model, signature_name)}
                                    : model.signatures;
      });
      file.print_all();
      if (json) {
        print(render_signatures_json(file.verdict(), signatures));
      } else if (file.usable()) {
        print(render_signatures(file.verdict(), signatures, output_style()));
      }
      status = std::max(status, file.status());
    }
    return status;
  }
};

}  // namespace

constexpr Command kSignatureCommand = {
    "signature", "Show what a model takes and returns",
    "  tenvert signature model.onnx\n"
    "  tenvert signature models/ranker --json > signature.json\n",
    define_with<SignatureOptions>};

}  // namespace tenvert
