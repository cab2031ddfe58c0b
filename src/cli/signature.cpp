#include "cli/console.h"
#include "cli/loading.h"
#include "ops/signature_check.h"
#include "report/signatures.h"

namespace tenvert {

Exit signature_command(const Arguments& arguments) {
  Exit status = Exit::kDone;
  for (const std::string& path : arguments.operands) {
    Loaded file = load_model(path);
    std::vector<Signature> signatures;
    file.attempt([&] {
      const Model& model = file.reading.model.value();
      signatures = arguments.signature_name
                       ? std::vector{choose_signature(model, arguments.signature_name)}
                       : model.signatures;
    });
    file.print_all();
    if (arguments.json) {
      print(render_signatures_json(file.verdict(), signatures));
    } else if (file.usable()) {
      print(render_signatures(file.verdict(), signatures, output_style()));
    }
    status = std::max(status, file.status());
  }
  return status;
}

}  // namespace tenvert
