#include "ops/sample.h"

#include "base/text.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "cli/writing.h"
#include "formats/oip/oip.h"
#include "formats/table.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/write.h"
#include "ops/signature_check.h"

namespace tenvert {
namespace {

SampleOptions sample_options(const Arguments& arguments) {
  SampleOptions options = {.seed = arguments.seed};
  for (const std::string& text : arguments.dim) {
    const size_t equals = text.rfind('=');
    const int64_t size = to_integer<int64_t>(text.substr(equals + 1)).value_or(-1);
    if (equals == std::string::npos || size < 0)
      throw Failure("--dim takes NAME=N, found " + quote(text), "write it as in --dim batch=4");
    options.sizes[text.substr(0, equals)] = size;
  }
  return options;
}

void write_sample(const Model& model, const Arguments& arguments, Format to, Findings& findings) {
  const Format format = complete_schema(to, model.is_called_by_name() ? &kTfRequest : &kOipRequest);
  const Signature& signature = choose_signature(model, arguments.signature_name);
  Contents contents = {{make_sample(signature, format.schema->role, sample_options(arguments))}};
  const Schema& holder = format.schema->document_schema();
  if (model.is_called_by_name() && signature.name != kDefaultSignature &&
      holder.capacity.fields.contains(Meaning::kSignatureName)) {
    contents.documents[0].set_field(Meaning::kSignatureName, "signature_name", signature.name);
  }
  for (const std::string& assignment : arguments.set)
    set_field(contents, *format.schema, assignment);
  check_signature(contents, {signature}, findings);
  WriteOptions options = write_options(arguments, format);
  options.selected = true;
  const Emitter emit = prepare_output(std::move(contents), format, options, findings);
  if (std::ranges::count(findings.all(), Rule::kWidened, &Finding::rule) > 0) {
    refuse(Rule::kDtypeMismatch, {}, "the model would refuse the wider dtype",
           "choose another format with --to");
  }
  if (!findings.has_errors()) deliver(arguments, emit);
}

}  // namespace

Exit sample_command(const Arguments& arguments) {
  const Format to = output_format(arguments);
  Loaded file = load_model(arguments.operands.at(0));
  file.attempt([&] { write_sample(file.reading.model.value(), arguments, to, file.findings); });
  file.print_all();
  return file.status();
}

}  // namespace tenvert
