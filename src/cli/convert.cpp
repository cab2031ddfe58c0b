#include "pipeline/convert.h"

#include "cli/console.h"
#include "cli/editing_options.h"
#include "cli/input_file.h"
#include "cli/operands.h"
#include "cli/shared_options.h"

namespace tenvert {
namespace {

// Several servers take a body of rows, and each has a message of its own.
void require_named_message(const Source& input) {
  const Schema* const schema = input.format.schema;
  if (schema == nullptr || schema->role == Role::kData || schema->has(Encoding::kPb) || schema->log)
    return;
  const bool is_request = schema->role == Role::kRequest;
  Hint choices;
  for (const char* const family : {"vertex-predict", "vertex", "tf", "oip"})
    choices = choices.then(
        Option{Flag::kTo, std::string(family) + (is_request ? "-request" : "-response")}, ", ");
  throw UsageError(
      std::string(schema->name) + " can go into several messages, and nothing says which",
      Hint("add one of {}{}; for a bare Tensor, {}", choices,
           is_request ? Hint(", or {}", Flag::kServer) : "", Option{Flag::kTo, "vertex"}));
}

struct ConvertOptions {
  Texts inputs;
  WritingOptions writing;
  ReadingOptions reading;
  SelectingOptions selecting;
  EditingOptions editing;
  Text examples;
  CheckingOptions checking;

  void define(const Parser& parser) {
    parser.operands(inputs, "FILE",
                    "Inputs: FILE, NAME=FILE, NAME=@FILE for its bytes, or - for standard input");
    writing.define(parser);
    reading.define(parser);
    selecting.define(parser);
    editing.define(parser);
    parser.value("--examples", examples, "NAME",
                 "Serialize each row as a tf.Example, into this tensor");
    checking.define(parser);
  }

  Exit run() const {
    ConversionPlan plan = {
        .selection = selecting.parse(), .assignments = writing.set, .strict = checking.strict};
    plan.reading = reading.parse(inputs);
    plan.target = writing.parse(plan.reading.message.get(), checking.server.has_value());
    plan.edits = editing.parse();
    plan.checks = checking.parse();

    plan.checks.apply_to_source(plan.reading);
    plan.reading.expects_after_edits = plan.edits.computes() || !plan.edits.renames.empty();
    plan.examples = examples;
    FolderOutput folder(writing.path());
    if (writing.is_folder()) {
      writing.require_no_request(checking.server || checking.max_size, plan.target.format);
      plan.folder = &folder;
    }
    const bool leaves_schema_open = plan.target.format.schema == nullptr &&
                                    plan.folder == nullptr &&
                                    (plan.target.format.encoding == Encoding::kPb ||
                                     plan.target.format.encoding == Encoding::kTxtpb);

    Operands sources(inputs, plan.reading);
    std::deque<InputFile>& files = sources.files();
    // With several inputs, later findings are about what is made of them all.
    Findings combined;
    Findings& findings = files.size() == 1 ? files[0].findings : combined;
    if (sources.are_identified()) {
      files[0].attempt([&] {
        const Operand& first = sources.operands()[0];
        const bool are_alike = std::ranges::all_of(sources.operands(), [&](const Operand& one) {
          return !one.name && one.source->format.schema == first.source->format.schema;
        });
        const bool is_for_server = checking.server && first.source->format.schema != nullptr &&
                                   first.source->format.schema->role == Role::kRequest;
        if (leaves_schema_open && are_alike && !is_for_server) require_named_message(*first.source);
        const Emitter emit = convert(sources.operands(), plan, findings);
        if (emit)
          findings.attempt([&] { writing.is_folder() ? folder.write() : writing.deliver(emit); });
      });
    }
    Exit status = combined.passes(checking.strict) ? Exit::kDone : Exit::kInvalid;
    for (const InputFile& file : files) {
      file.print_all();
      status = std::max(status, file.status(checking.strict));
    }
    print_findings({writing.output.value_or("<stdout>"), "", locate(combined, {})});
    return status;
  }
};

}  // namespace

constexpr Command kConvertCommand = {
    "convert", "Write tensors in another format",
    "tenvert convert request.json --to vertex-predict-request -o request.pb\n"
    "tenvert convert image=cat.jpg --divide 255 --stack 0 --server tf-serving\n"
    "tenvert convert model.pt --cast floats=bfloat16 --lossy -o half.safetensors\n",
    define_with<ConvertOptions>};

}  // namespace tenvert
