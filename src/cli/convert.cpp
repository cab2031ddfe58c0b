#include "pipeline/convert.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>

#include "base/folders.h"
#include "base/output.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/bulk.h"
#include "cli/console.h"
#include "cli/editing_options.h"
#include "cli/input_file.h"
#include "cli/operands.h"
#include "cli/shared_options.h"
#include "formats/table.h"
#include "pipeline/batch_writer.h"
#include "pipeline/document_folder.h"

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

// Each batch becomes a numbered file. The plan's format is complete by then.
void send_parts(ConversionPlan& plan, DocumentFolder& folder, const std::string& prefix) {
  plan.batching.value().take = [&plan, &folder, prefix](size_t index, const Emitter& emit) {
    folder.add(fmt::format("{}{:05}", prefix, index), plan.target.format, emit);
  };
}

struct ConvertOptions {
  Texts inputs;
  WritingOptions writing;
  Text max_shard_size;
  ReadingOptions reading;
  SelectingOptions selecting;
  EditingOptions editing;
  Text examples;
  BulkOptions bulk;
  CheckingOptions checking;

  void define(const Parser& parser) {
    parser.operands(inputs, "FILE",
                    "Inputs: FILE, NAME=FILE, NAME=@FILE for its bytes, or - for standard input");
    writing.define(parser);
    parser.value("--max-shard-size", max_shard_size, "SIZE",
                 "Write safetensors to -o DIR/ in Hugging Face's shards, such as 5GB");
    reading.define(parser);
    selecting.define(parser);
    editing.define(parser);
    parser.value("--examples", examples, "NAME",
                 "Serialize each row as a tf.Example, into this tensor");
    bulk.define(parser);
    checking.define(parser);
  }

  // `cp` and ImageMagick take the output as their last operand, and so users try it here.
  void refuse_output_as_operand() const {
    if (writing.output || inputs.size() != 2) return;
    const std::string& last = inputs.back();
    if (last.starts_with('@') || last != operand_path(last) || path_exists(last) ||
        !format_of_path(last).encoding)
      return;
    UsageError failure("there is no file " + quote(last),
                       Hint("every operand is an input; to write that file, give {}",
                            Option{Flag::kOutput, last}));
    failure.missing_file = last;
    throw UsageError(failure);
  }

  Exit run() const {
    refuse_output_as_operand();
    ConversionPlan plan = {
        .selection = selecting.parse(), .assignments = writing.set, .strict = checking.strict};
    plan.reading = reading.parse(inputs);
    plan.dequantizes = selecting.dequantize;
    if (max_shard_size) plan.max_shard_size = parse_shard_size(*max_shard_size);
    plan.target = writing.parse(plan.reading.message.get(), checking.server.has_value());
    plan.edits = editing.parse();
    if (!writing.is_folder() && is_staged(writing.path()))
      plan.edits.late_casts = std::make_shared<LateCasts>();
    plan.checks = checking.parse();

    plan.checks.apply_to_source(plan.reading);
    plan.reading.expects_after_edits = plan.edits.computes() || !plan.edits.renames.empty();
    plan.examples = examples;
    plan.reading.default_fields = plan.default_fields();
    plan.batching = bulk.parse(writing.is_folder());
    if (!writing.is_folder())
      return convert_all(plan, [&](const Emitter& emit) { writing.deliver(emit); });
    if (bulk.each || plan.batching) return write_documents(plan);
    if (!max_shard_size)
      writing.require_no_request(checking.server || checking.max_size, plan.target.format);
    FolderOutput folder(writing.path());
    plan.folder = &folder;
    return convert_all(plan, [&](const Emitter&) { folder.write(); });
  }

 private:
  using Deliver = std::function<void(const Emitter&)>;

  size_t parse_shard_size(const std::string& text) const {
    const size_t size = parse_size("--max-shard-size", text);
    if (size == 0) throw UsageError("--max-shard-size takes a size from 1 byte, such as 5GB");
    if (!writing.is_folder() || !writing.to ||
        parse_format(*writing.to).schema != find_schema("safetensors")) {
      throw UsageError("--max-shard-size writes safetensors into a folder",
                       Hint("give {}, and a name with a slash at its end, as in {}",
                            Option{Flag::kTo, "safetensors"}, Option{Flag::kOutput, "out/"}));
    }
    if (bulk.each || bulk.batch_size || checking.server || checking.max_size) {
      throw UsageError("--max-shard-size writes one model, and no requests",
                       "leave out --each, --batch-size, --server and --max-size");
    }
    return size;
  }

  void convert_identified(const Operands& sources, ConversionPlan& plan, const Deliver& deliver,
                          Findings& findings) const {
    const Format to = plan.target.format;
    const bool leaves_schema_open =
        to.schema == nullptr && plan.folder == nullptr &&
        (to.encoding == Encoding::kPb || to.encoding == Encoding::kTxtpb);
    const Operand& first = sources.operands()[0];
    const bool are_alike = std::ranges::all_of(sources.operands(), [&](const Operand& one) {
      return !one.name && one.source->format.schema == first.source->format.schema;
    });
    const bool is_for_server = checking.server && first.source->format.schema != nullptr &&
                               first.source->format.schema->role == Role::kRequest;
    if (leaves_schema_open && are_alike && !is_for_server) require_named_message(*first.source);
    const Emitter emit = convert(sources.operands(), plan, findings);
    if (emit) findings.attempt([&] { deliver(emit); });
    if (plan.edits.late_casts) plan.edits.late_casts->complete(findings);
  }

  // Prints findings that are about no single input.
  Exit conclude(const Findings& findings) const {
    print_findings({writing.output.value_or("<stdout>"), "", locate(findings, {})});
    return findings.passes(checking.strict) ? Exit::kDone : Exit::kInvalid;
  }

  Exit convert_all(ConversionPlan& plan, const Deliver& deliver) const {
    Operands sources(inputs, plan.reading);
    std::deque<InputFile>& files = sources.files();
    // With several inputs, later findings are about what is made of them all.
    Findings combined;
    Findings& findings = files.size() == 1 ? files[0].findings : combined;
    if (sources.are_identified())
      files[0].attempt([&] { convert_identified(sources, plan, deliver, findings); });
    Exit status = Exit::kDone;
    for (const InputFile& file : files) {
      file.print_all();
      status = std::max(status, file.status(checking.strict));
    }
    return std::max(status, conclude(combined));
  }

  Exit convert_each(const ConversionPlan& common, DocumentFolder& folder) const {
    const Texts stems = output_stems(inputs);
    const SeriesProgress progress(inputs.size());
    OperandFailures failures;
    Exit status = Exit::kDone;
    for (size_t i = 0; i < inputs.size(); progress.report(++i)) {
      // A plan notes what its options have matched, and a plain copy would share some of that.
      ConversionPlan plan = common;
      plan.checks.values = {checking.finite, checking.range};
      plan.target.adaptation.empty_rows = std::make_shared<EmptyRowBudget>();
      if (plan.batching && !holds_batches(plan.target.format))
        send_parts(plan, folder, stems[i] + '/');
      const auto deliver = [&](const Emitter& emit) {
        if (!plan.batching || !plan.batching->take) folder.add(stems[i], plan.target.format, emit);
      };
      Operands source({inputs[i]}, plan.reading);
      InputFile& file = source.files()[0];
      file.print_trouble();
      if (source.are_identified()) {
        file.attempt([&] { convert_identified(source, plan, deliver, file.findings); });
        if (const auto& failure = file.failure()) failures.add(inputs[i], *failure);
      }
      if (!file.findings.all().empty()) print_findings(file.result());
      status = std::max(status, file.status(checking.strict));
    }
    failures.print();
    return status;
  }

  Exit write_documents(ConversionPlan& plan) const {
    Texts kept(inputs.size());
    std::ranges::transform(inputs, kept.begin(), operand_path);
    if (checking.signature && !is_folder(*checking.signature)) kept.push_back(*checking.signature);
    DocumentFolder folder(writing.path(), kept);
    plan.target.options.on_header_length = [&](size_t size) { folder.note_header_length(size); };
    if (!bulk.each) send_parts(plan, folder, "");
    Exit status = bulk.each ? convert_each(plan, folder) : convert_all(plan, [](const Emitter&) {});
    if (status != Exit::kDone) return status;
    Findings findings;
    folder.warn_of_stale_files(findings);
    if (status = conclude(findings); status != Exit::kDone) return status;
    folder.commit();
    print_header_lengths(folder);
    return status;
  }
};

}  // namespace

constexpr Command kConvertCommand = {
    "convert", "Write tensors in another format",
    "tenvert convert request.json --to vertex-predict-request -o request.pb\n"
    "tenvert convert image=cat.jpg --divide 255 --stack 0 --server tf-serving\n"
    "tenvert convert model.pt --cast floats=bfloat16 --lossy -o half.safetensors\n",
    define_with<ConvertOptions>,
    "--output --to --from --select --cast --lossy --signature --server --pretty"};

}  // namespace tenvert
