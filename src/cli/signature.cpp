#include "cli/console.h"
#include "cli/model_checks.h"
#include "cli/model_file.h"
#include "cli/shared_options.h"
#include "models/signature_check.h"
#include "report/changes.h"
#include "report/signatures.h"

namespace tenvert {
namespace {

struct SignatureOptions {
  Texts models;
  Text signature_name, against;
  Texts ignore;
  bool json = false;

  void define(const Parser& parser) {
    parser.operands(
        models, "MODEL",
        "A SavedModel, an ONNX or TFLite model, a Triton config, an MLmodel, a server's metadata "
        "or a --json report");
    parser.heading("Model");
    define_signature_name(parser, signature_name);
    parser.value("--against", against, "OLD", "List what changed since this model or report");
    parser.value("--ignore", ignore, "RULE", "Pass over unknown-field in a config");
    parser.json(json);
  }

  void show(InputFile& file) const {
    std::vector<Signature> signatures;
    file.attempt_if_usable([&] {
      const Model& model = file.model.value();
      signatures =
          signature_name ? std::vector{choose_signature(model, signature_name)} : model.signatures;
    });
    file.print_all();
    if (json) {
      print(render_signatures_json(file.result(), signatures));
    } else if (file.usable()) {
      print(render_signatures(file.result(), signatures, output_style()));
    }
  }

  void compare(InputFile& file, const Model& old) const {
    std::vector<Change> changes;
    file.attempt_if_usable(
        [&] { changes = changes_since(old, file.model.value(), signature_name); });
    const bool is_compared = file.usable();
    if (!is_compared) file.print_all();
    report_breaking(changes, file.findings);
    if (json) {
      print(render_changes_json(file.result(), changes));
    } else if (is_compared) {
      print(render_changes(file.result(), changes, against.value(), output_style()));
    }
  }

  Exit run() const {
    const EnumSet<Rule> ignored = parse_rules(ignore);
    const auto old = against ? std::optional(read_old_model(*against, ignored)) : std::nullopt;
    Exit status = Exit::kDone;
    for (const std::string& path : models) {
      InputFile file = open_model(path, ignored);
      old ? compare(file, *old) : show(file);
      status = std::max(status, file.status());
    }
    return status;
  }
};

}  // namespace

constexpr Command kSignatureCommand = {"signature", "Show what a model takes and returns",
                                       "tenvert signature model.onnx\n"
                                       "tenvert signature models/ranker --json > signature.json\n"
                                       "tenvert signature models/ranker --against signature.json\n",
                                       define_with<SignatureOptions>,
                                       "--against --signature-name --json"};

}  // namespace tenvert
